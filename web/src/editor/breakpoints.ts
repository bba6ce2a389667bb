// The breakpoint gutter. A breakpoint stays with its line through edits, and undo restores a deleted one.
import { invertedEffects } from "@codemirror/commands";
import {
  type EditorState,
  type Extension,
  Prec,
  RangeSet,
  StateEffect,
  StateField,
  type Text,
  type Transaction,
} from "@codemirror/state";
import { EditorView, GutterMarker, gutter, lineNumbers } from "@codemirror/view";
import type { Breakpoint } from "../runtime/protocol";
import { findNearestLine, getLineKey, mapBreakpoints, normalizeBreakpoints } from "./breakpoint-mapping";

/** Returns the CSS classes of the marker of a breakpoint. */
export const getMarkerClass = ({ condition, ignoreCount, isTemporary }: Breakpoint) =>
  `breakpoint${condition || ignoreCount ? " conditional" : ""}${isTemporary ? " temporary" : ""}`;

class BreakpointMarker extends GutterMarker {
  constructor(readonly breakpoint: Breakpoint) {
    super();
  }

  override toDOM() {
    const className = getMarkerClass(this.breakpoint);
    return Object.assign(document.createElement("div"), { className, title: this.breakpoint.condition });
  }
}

/** Adds or removes a breakpoint where undoing a change of the text would not restore it. */
interface Correction {
  position: number;
  lineKey: string;
  /** Undefined removes the breakpoint. */
  breakpoint?: Breakpoint;
}

const replaceBreakpoints = StateEffect.define<Breakpoint[]>();
const correctBreakpoint = StateEffect.define<Correction>({
  map: (correction, changes) => ({
    ...correction,
    position: changes.mapPos(Math.min(correction.position, changes.length), 1),
  }),
});

const breakpointField = StateField.define<Breakpoint[]>({
  create: () => [],
  update(breakpoints, { effects, docChanged, changes, startState, newDoc }) {
    let result = docChanged ? mapBreakpoints(breakpoints, changes, startState.doc, newDoc) : breakpoints;
    for (const effect of effects) {
      if (effect.is(replaceBreakpoints)) result = effect.value;
      else if (effect.is(correctBreakpoint)) result = applyCorrection(result, effect.value, newDoc);
    }
    return result;
  },
});

function applyCorrection(breakpoints: Breakpoint[], correction: Correction, doc: Text): Breakpoint[] {
  const { position, lineKey, breakpoint } = correction;
  // The history maps a position only approximately through another editor's changes, so the text decides.
  const expectedLine = doc.lineAt(Math.min(position, doc.length)).number;
  const allLines = Array.from({ length: doc.lines }, (_, index) => index + 1);
  const line = findNearestLine(doc, allLines, lineKey, expectedLine) ?? expectedLine;
  if (!breakpoint) return breakpoints.filter((other) => other.line !== line);
  return normalizeBreakpoints([...breakpoints, { ...breakpoint, line }]);
}

/** Returns the effects that make undoing `transaction` restore the breakpoints exactly. */
function createUndoEffects({ docChanged, changes, startState, state }: Transaction) {
  if (!docChanged) return [];
  const { doc } = startState;
  const original = startState.field(breakpointField).filter(({ line }) => line <= doc.lines);
  const undone = mapBreakpoints(state.field(breakpointField), changes.invertedDesc, state.doc, doc);
  const createEffect = (line: number, breakpoint?: Breakpoint) =>
    correctBreakpoint.of({ position: doc.line(line).from, lineKey: getLineKey(doc.line(line)), breakpoint });
  return [
    ...subtractBreakpoints(undone, original).map(({ line }) => createEffect(line)),
    ...subtractBreakpoints(original, undone).map((breakpoint) => createEffect(breakpoint.line, breakpoint)),
  ];
}

function subtractBreakpoints(breakpoints: Breakpoint[], excluded: Breakpoint[]): Breakpoint[] {
  const serializeBreakpoint = ({ line, condition, ignoreCount = 0, isTemporary = false }: Breakpoint) =>
    JSON.stringify([line, condition, ignoreCount, isTemporary]);
  const excludedKeys = new Set(excluded.map(serializeBreakpoint));
  return breakpoints.filter((breakpoint) => !excludedKeys.has(serializeBreakpoint(breakpoint)));
}

function createMarkers(state: EditorState) {
  const visible = state.field(breakpointField).filter(({ line }) => line <= state.doc.lines);
  return RangeSet.of(
    visible.map((breakpoint) => new BreakpointMarker(breakpoint).range(state.doc.line(breakpoint.line).from)),
    true,
  );
}

interface Handlers {
  onToggle(line: number): void;
  onEdit(line: number): void;
  /** Called after a change of the text has moved, removed or restored a breakpoint. */
  onMove(breakpoints: Breakpoint[]): void;
}

export function createBreakpointGutter({ onToggle, onEdit, onMove }: Handlers): Extension {
  const createListener =
    (handler: (line: number) => void) =>
    ({ state }: EditorView, { from }: { from: number }) => {
      handler(state.doc.lineAt(from).number);
      return true;
    };
  const domEventHandlers = { click: createListener(onToggle), contextmenu: createListener(onEdit) };
  return [
    breakpointField,
    invertedEffects.of(createUndoEffects),
    Prec.high(
      gutter({
        class: "gutter-breakpoints",
        renderEmptyElements: true,
        markers: ({ state }) => createMarkers(state),
        domEventHandlers,
      }),
    ),
    lineNumbers({ domEventHandlers }),
    EditorView.updateListener.of(({ docChanged, state, startState }) => {
      const breakpoints = state.field(breakpointField);
      if (docChanged && JSON.stringify(breakpoints) !== JSON.stringify(startState.field(breakpointField)))
        onMove(breakpoints);
    }),
  ];
}

export function showBreakpoints(view: EditorView, breakpoints: Breakpoint[]): void {
  view.dispatch({ effects: replaceBreakpoints.of(breakpoints) });
}
