// Applies the language service's analysis to the editor: highlighting, diagnostics and fold ranges.
import { foldService } from "@codemirror/language";
import { type Diagnostic as LintDiagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, Facet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { render } from "preact";
import { MessageWithHint, toPlainText } from "../components/Message";
import type { Analysis, Diagnostic, FileEdit, ProgramDescriptor } from "../runtime/protocol";
import { getOffset, getSpan } from "./base";

/** Provides the function that returns the editor's program descriptor, or undefined for a data file. */
export const descriptorFacet = Facet.define<
  () => ProgramDescriptor | undefined,
  () => ProgramDescriptor | undefined
>({
  combine: ([first]) => first ?? (() => undefined),
});

interface AnalysisDecorations {
  highlights: DecorationSet;
  folds: DecorationSet;
  comment?: string;
}

const setDecorations = StateEffect.define<AnalysisDecorations>();
const decorationField = StateField.define<AnalysisDecorations>({
  create: () => ({ highlights: Decoration.none, folds: Decoration.none }),
  update: (previous, { effects, changes }) =>
    effects.find((effect) => effect.is(setDecorations))?.value ?? {
      ...previous,
      highlights: previous.highlights.map(changes),
      folds: previous.folds.map(changes),
    },
  provide: (field) => EditorView.decorations.from(field, ({ highlights }) => highlights),
});

export const analysisExtension: Extension = [
  decorationField,
  EditorState.languageData.of((state) => [{ commentTokens: { line: state.field(decorationField).comment } }]),
  foldService.of((state, lineStart, lineEnd) => {
    const fold = state.field(decorationField).folds.iter(lineStart);
    while (fold.value && fold.from < lineStart) fold.next();
    return fold.value && fold.from <= lineEnd && fold.to > lineEnd ? { from: lineEnd, to: fold.to } : null;
  }),
];

/** Displays an analysis in `view`. It must have been computed for the current text. */
export function showAnalysis(view: EditorView, { tokens, folds, comment, diagnostics }: Analysis): void {
  const text = view.state.doc;
  const highlights = tokens.flatMap(([line, column, length, kind, isDefinition]) =>
    createMarkRanges(`token-${kind}${isDefinition ? " token-defined" : ""}`, {
      from: getOffset(text, line, column),
      to: getOffset(text, line, column + length),
    }),
  );
  const foldRanges = folds.flatMap((range) => createMarkRanges("", getSpan(text, range)));
  view.dispatch(
    setDiagnostics(
      view.state,
      diagnostics.map((diagnostic) => createLintDiagnostic(text, diagnostic)),
    ),
    {
      effects: setDecorations.of({
        highlights: Decoration.set(highlights),
        folds: Decoration.set(foldRanges, true),
        comment,
      }),
    },
  );
}

const convertEdits = (doc: Text, edits: FileEdit[]) =>
  edits.map(({ range, text }) => ({ ...getSpan(doc, range), insert: text }));

export function applyEdits(view: EditorView, edits: FileEdit[]): void {
  view.dispatch({ changes: convertEdits(view.state.doc, edits), userEvent: "input.edit" });
}

/** Returns `doc` with `edits` applied. This is for a file that is not open in an editor. */
export function applyEditsToText(doc: string, edits: FileEdit[]): string {
  const state = EditorState.create({ doc });
  return state.update({ changes: convertEdits(state.doc, edits) }).newDoc.toString();
}

const markCache = new Map<string, Decoration>();

function createMarkRanges(className: string, { from, to }: { from: number; to: number }) {
  const decoration = markCache.get(className) ?? Decoration.mark({ class: className, inclusiveEnd: true });
  markCache.set(className, decoration);
  return from < to ? [decoration.range(from, to)] : [];
}

function createLintDiagnostic(text: Text, diagnostic: Diagnostic): LintDiagnostic {
  return {
    ...getSpan(text, diagnostic.range),
    severity: diagnostic.severity === "note" ? "info" : diagnostic.severity,
    message: diagnostic.message,
    renderMessage() {
      const element = document.createElement("div");
      render(MessageWithHint(diagnostic), element);
      return element;
    },
    actions: diagnostic.fixes.map((fix) => ({
      name: toPlainText(fix.title),
      apply: (view) => view.state.doc === text && applyEdits(view, [fix]),
    })),
  };
}
