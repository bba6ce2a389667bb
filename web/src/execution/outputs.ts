// Collects the files that a running program writes.
import { effect, untracked } from "@preact/signals";
import type { FileChange } from "../runtime/protocol";
import { formatError, sendRequest } from "../runtime/python";
import type { Session } from "./session";

/** Calls `onChange` for each file that the runs of `session` write. Returns the function that stops this. */
export function watchOutputs(session: Session, onChange: (change: FileChange) => void): () => void {
  let wasRunning = false;
  async function collectChanges() {
    try {
      for (const change of await sendRequest("outputs.collect_changes", session.file.name)) onChange(change);
    } catch (error) {
      session.errorMessage.value = `a file that the program wrote is not saved: ${formatError(error)}`;
    }
  }
  return effect(() => {
    // Each new view follows steps that may have written a file, and so does the end of the run.
    session.throttledView.value;
    const isRunning = !session.isStopped.value && session.file.settings.value.allowFiles;
    if (isRunning || wasRunning) untracked(collectChanges);
    wasRunning = isRunning;
  });
}
