// The editor's completion, hover and signature help, which call the language service.
import { acceptCompletion, autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { type EditorState, type Extension, Prec, StateEffect, StateField } from "@codemirror/state";
import { EditorView, hoverTooltip, showTooltip, type Tooltip, tooltips } from "@codemirror/view";
import { type ComponentChild, render } from "preact";
import { MessageParagraph } from "../components/Message";
import type { Hover, Signature } from "../runtime/protocol";
import { sendRequest, waitUntilIdle } from "../runtime/python";
import { descriptorFacet } from "./analysis";
import { createKeymap, getPosition, getSpan } from "./base";

type PositionMethod = "editor.get_completions" | "editor.get_hover" | "editor.get_signature";

/** Calls `method` for the position `offset`. Returns null on an error, which the Problems pane reports. */
async function requestAtOffset<Name extends PositionMethod>(
  method: Name,
  state: EditorState,
  offset: number,
) {
  const descriptor = state.facet(descriptorFacet)();
  // Skip the request if the text changes while Python is busy, so that keystrokes do not queue requests.
  if (!descriptor || !(await waitUntilIdle())) return null;
  // biome-ignore lint/suspicious/noExplicitAny: TypeScript cannot see that all three take the same arguments.
  const parameters: any = [descriptor, ...getPosition(state.doc, offset)];
  return sendRequest(method, ...parameters).catch(() => null);
}

function createTooltipElement(content: ComponentChild): HTMLElement {
  const element = Object.assign(document.createElement("div"), { className: "tooltip" });
  render(content, element);
  return element;
}

async function provideCompletions(context: CompletionContext) {
  const { state, pos, explicit } = context;
  // A response is valid for one version of the text, so an edit aborts this query.
  context.addEventListener("abort", () => {}, { onDocChange: true });
  const response = await requestAtOffset("editor.get_completions", state, pos);
  if (!response || context.aborted) return null;
  const { from, to } = getSpan(state.doc, response.range);
  const prefix = state.sliceDoc(from, pos);
  // After a complete word, Enter must insert a line break, and not accept a longer completion.
  const isCompleteWord = response.items.some(({ label }) => label.toLowerCase() === prefix.toLowerCase());
  if (!explicit && (isCompleteWord || !/\p{L}/u.test(prefix))) return null;
  return {
    from,
    to: explicit ? to : pos,
    options: response.items.map(({ label, kind, detail, manual }, index) => ({
      label,
      detail: detail.startsWith(label) ? detail.slice(label.length) : detail,
      type: kind,
      sortText: String(index).padStart(7, "0"),
      info: manual ? () => createTooltipElement(<MessageParagraph text={manual} />) : undefined,
    })),
  };
}

function createHoverTooltip(state: EditorState, { range, blocks }: Hover): Tooltip {
  const { from, to } = getSpan(state.doc, range);
  const content = blocks.map(({ is_code, text }) =>
    is_code ? <pre>{text}</pre> : <MessageParagraph text={text} />,
  );
  return { pos: from, end: to, above: true, create: () => ({ dom: createTooltipElement(content) }) };
}

function createSignatureTooltip(pos: number, { forms, form, operand }: Signature): Tooltip | null {
  const selected = forms[form];
  if (!selected) return null;
  const { text, manual, operands } = selected;
  const [start, end] = operands[operand ?? -1] ?? [0, 0];
  const content = (
    <>
      <pre>
        {text.slice(0, start)}
        <mark>{text.slice(start, end)}</mark>
        {text.slice(end)}
      </pre>
      <MessageParagraph text={manual} />
    </>
  );
  return { pos, above: true, create: () => ({ dom: createTooltipElement(content) }) };
}

/** Sets the tooltip at the cursor. Typing keeps it open, and any other change closes it. */
const setCursorTooltip = StateEffect.define<Tooltip | null>();
const cursorTooltipField = StateField.define<Tooltip | null>({
  create: () => null,
  update(tooltip, transaction) {
    const setEffect = transaction.effects.find((effect) => effect.is(setCursorTooltip));
    if (setEffect) return setEffect.value;
    if (!tooltip || !(transaction.docChanged || transaction.selection)) return tooltip;
    return transaction.isUserEvent("input.type")
      ? { ...tooltip, pos: transaction.changes.mapPos(tooltip.pos) }
      : null;
  },
  provide: (field) => showTooltip.from(field),
});

const signatureHelp = EditorView.updateListener.of(async ({ view, state, transactions, focusChanged }) => {
  if (focusChanged && state.field(cursorTooltipField)) view.dispatch({ effects: setCursorTooltip.of(null) });
  if (!transactions.some((transaction) => transaction.isUserEvent("input.type"))) return;
  const { head } = state.selection.main;
  const response = await requestAtOffset("editor.get_signature", state, head);
  if (view.state.doc !== state.doc || view.state.selection.main.head !== head) return;
  const line = state.doc.lineAt(head);
  view.dispatch({
    effects: setCursorTooltip.of(
      response && createSignatureTooltip(line.from + line.text.search(/\S|$/), response),
    ),
  });
});

/** Shows and announces the hover tooltip at the cursor, for keyboard and screen reader users. */
export async function showHoverAtCursor(view: EditorView): Promise<void> {
  const { state } = view;
  const response = await requestAtOffset("editor.get_hover", state, state.selection.main.head);
  if (!response || view.state.doc !== state.doc) return;
  const announcement = EditorView.announce.of(response.blocks.map(({ text }) => text).join(". "));
  view.dispatch({ effects: [setCursorTooltip.of(createHoverTooltip(state, response)), announcement] });
}

function closeCursorTooltip(view: EditorView): boolean {
  if (view.state.field(cursorTooltipField)) view.dispatch({ effects: setCursorTooltip.of(null) });
  return false;
}

/** Returns the extensions. Tooltips are mounted in `parent`, so that the editor does not clip them. */
export function createAssistanceExtensions(parent?: HTMLElement): Extension {
  return [
    tooltips({ parent }),
    autocompletion({
      override: [provideCompletions],
      icons: false,
      optionClass: ({ type }) => `token-${type}`,
    }),
    hoverTooltip(
      async ({ state }, offset) => {
        const response = await requestAtOffset("editor.get_hover", state, offset);
        return response && createHoverTooltip(state, response);
      },
      { hideOnChange: true },
    ),
    cursorTooltipField,
    signatureHelp,
    Prec.highest(
      createKeymap([
        { key: "Tab", run: acceptCompletion },
        { key: "Escape", run: closeCursorTooltip },
      ]),
    ),
  ];
}
