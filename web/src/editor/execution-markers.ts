// Shows a run in the editor: the current line, and each line's execution count.
import { type Extension, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import type { LineProfile, Range } from "../runtime/protocol";
import { getSpan } from "./base";

export interface ExecutionPoint {
  range: Range;
  isFault: boolean;
  /** The ranges of the macro calls that the current instruction was expanded from. */
  calls: Range[];
}

/** Defines a state field that an effect sets through `createValue`, and that any edit resets to `empty`. */
function defineFieldUntilEdit<Input, T>(empty: T, createValue: (input: Input, text: Text) => T) {
  const set = StateEffect.define<Input>();
  const field = StateField.define<T>({
    create: () => empty,
    update(value, { effects, docChanged, newDoc }) {
      const effect = effects.find((candidate) => candidate.is(set));
      return effect ? createValue(effect.value, newDoc) : docChanged ? empty : value;
    },
  });
  return { set, field };
}

const executionPoint = defineFieldUntilEdit(Decoration.none, (input: ExecutionPoint | undefined, text) => {
  if (!input) return Decoration.none;
  const getLineStart = (range: Range) => text.lineAt(getSpan(text, range).from).from;
  const { from, to } = getSpan(text, input.range);
  return Decoration.set(
    [
      Decoration.line({ class: input.isFault ? "line-current line-fault" : "line-current" }).range(
        getLineStart(input.range),
      ),
      ...input.calls.map((call) => Decoration.line({ class: "line-calling" }).range(getLineStart(call))),
      ...(from < to ? [Decoration.mark({ class: "span-current" }).range(from, to)] : []),
    ],
    true,
  );
});

class StepCountMarker extends GutterMarker {
  constructor(private readonly lineProfile: LineProfile) {
    super();
  }

  override eq({ lineProfile }: StepCountMarker) {
    return lineProfile.count === this.lineProfile.count && lineProfile.fraction === this.lineProfile.fraction;
  }

  override toDOM() {
    const element = Object.assign(document.createElement("div"), { className: "step-count" });
    element.textContent = this.lineProfile.count;
    element.style.setProperty("--heat", String(this.lineProfile.fraction));
    return element;
  }
}

const stepCounts = defineFieldUntilEdit<Record<string, LineProfile>, RangeSet<GutterMarker>>(
  RangeSet.empty,
  (lines, text) =>
    RangeSet.of(
      Object.entries(lines)
        .filter(([line]) => Number(line) <= text.lines)
        .map(([line, lineProfile]) => new StepCountMarker(lineProfile).range(text.line(Number(line)).from)),
      true,
    ),
);

export const executionMarkers: Extension = [
  executionPoint.field,
  stepCounts.field,
  EditorView.decorations.from(executionPoint.field),
  gutter({ class: "gutter-counts", markers: ({ state }) => state.field(stepCounts.field) }),
];

export function showExecutionPoint(view: EditorView, input: ExecutionPoint | undefined): void {
  view.dispatch({ effects: executionPoint.set.of(input) });
  if (!input) return;
  // CodeMirror's own scrolling would also move the page around an embedded editor.
  const { top, bottom } = view.lineBlockAt(getSpan(view.state.doc, input.range).from);
  const scrollContainer = view.scrollDOM;
  const margin = 2 * view.defaultLineHeight;
  if (
    top < scrollContainer.scrollTop ||
    bottom + margin > scrollContainer.scrollTop + scrollContainer.clientHeight
  ) {
    scrollContainer.scrollTop = top - scrollContainer.clientHeight / 3;
  }
}

/** Shows step counts in the gutter. The keys of `lines` are one-based line numbers. */
export function showStepCounts(view: EditorView, lines: Record<string, LineProfile>): void {
  view.dispatch({ effects: stepCounts.set.of(lines) });
}
