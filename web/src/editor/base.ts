// The extensions that every editor has, and conversions between offsets and line-column positions.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentUnit } from "@codemirror/language";
import { EditorState, type Extension, type Text } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  highlightSpecialChars,
  type KeyBinding,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import type { Range } from "../runtime/protocol";

/**
 * Returns a keymap without the Alt+character `bindings`: with AltGr or Option, those type `\`, `[` and `@`.
 */
export function createKeymap(bindings: readonly KeyBinding[]): Extension {
  const typesCharacter = (key?: string) => key !== undefined && /Alt-(.+-)?.$/.test(key);
  return keymap.of(bindings.filter(({ key, mac }) => !typesCharacter(key) && !typesCharacter(mac)));
}

/** Returns the extensions of every editor. `label` is its accessible name. */
export function createBaseExtensions(label: string): Extension {
  return [
    lineNumbers(),
    history(),
    drawSelection(),
    bracketMatching(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    highlightSpecialChars(),
    indentUnit.of("    "),
    EditorState.allowMultipleSelections.of(true),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    // Ctrl+Enter runs the program.
    createKeymap([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
  ];
}

/** Converts `offset` into a zero-based line and column, as the language service counts them. */
export function getPosition(text: Text, offset: number): [line: number, column: number] {
  const line = text.lineAt(offset);
  return [line.number - 1, offset - line.from];
}

/** Converts a zero-based `line` and `column` into an offset, clamped to `text`. */
export function getOffset(text: Text, line: number, column: number): number {
  if (line >= text.lines) return text.length;
  const { from, to } = text.line(line + 1);
  return Math.min(from + column, to);
}

export function getSpan(text: Text, [line, column, endLine, endColumn]: Range) {
  return { from: getOffset(text, line, column), to: getOffset(text, endLine, endColumn) };
}

export function selectRange(view: EditorView, range: Range): void {
  const { from, to } = getSpan(view.state.doc, range);
  view.dispatch({
    selection: { anchor: from, head: to },
    effects: EditorView.scrollIntoView(from, { y: "center" }),
  });
  view.focus();
}
