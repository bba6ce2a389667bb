// Binds an editor to a file and to the run of its program.

import { Annotation, type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { effect } from "@preact/signals";
import { type QueryResult, watchQuery } from "../components/queries";
import type { Session } from "../execution/session";
import type { Analysis } from "../runtime/protocol";
import type { WorkFile } from "../workspace/file";
import { analysisExtension, descriptorFacet, showAnalysis } from "./analysis";
import { computeChanges } from "./changes";
import { executionMarkers, showExecutionPoint } from "./execution-markers";

/** Marks a transaction that comes from the file, and so is not written back to it. */
const fromFile = Annotation.define<true>();

/** Returns the extension that writes the editor's changes to `file`. */
export function bindFile(file: WorkFile): Extension {
  return [
    analysisExtension,
    executionMarkers,
    descriptorFacet.of(() => file.descriptor.peek()),
    EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (docChanged && !transactions.some((transaction) => transaction.annotation(fromFile)))
        file.editText(state.doc.toString());
    }),
  ];
}

/**
 * Applies to `view` the changes that other editors make to `file`. They stay out of the undo history.
 * Like the functions below, it returns the function that disposes of the subscription.
 */
export function watchText(view: EditorView, file: WorkFile): () => void {
  return effect(() => {
    const editorText = view.state.doc.toString();
    if (editorText === file.text.value) return;
    view.dispatch({
      changes: computeChanges(editorText, file.text.value),
      annotations: [fromFile.of(true), Transaction.addToHistory.of(false)],
    });
  });
}

/** Shows in `view` the result of each request that `createRequest` returns, and passes it to `onResult`. */
export function watchAnalysis(
  view: EditorView,
  createRequest: () => (() => Promise<Analysis>) | undefined,
  onResult?: (result: QueryResult<Analysis>) => void,
): () => void {
  return watchQuery(createRequest, (result, isCurrent) => {
    if (!isCurrent) return;
    showAnalysis(view, result.value ?? { tokens: [], folds: [], diagnostics: [], comment: "" });
    onResult?.(result);
  });
}

/** Marks in `view` the location in `file` at which the run of `getSession()` is paused. */
export function watchRun(
  view: EditorView,
  file: WorkFile,
  getSession: () => Session | undefined,
): () => void {
  return effect(() => {
    const session = getSession();
    const runView = session?.isUpToDate.value ? session.throttledView.value : undefined;
    if (runView?.location?.file !== file.name || runView.status === "halted") {
      showExecutionPoint(view, undefined);
      return;
    }
    const calls = runView.macroCalls.filter((call) => call.file === file.name).map(({ range }) => range);
    const isFault = ["fault", "limit", "uninitialized"].includes(runView.status);
    showExecutionPoint(view, { range: runView.location.range, isFault, calls });
  });
}
