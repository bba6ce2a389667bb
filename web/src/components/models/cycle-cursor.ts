// Steps a session by cycles of the pipeline. A step lasts for one or more columns of the stage diagram, so a
// move either stays within the current step, or takes the run to a neighbouring step.
import { computed, effect, signal } from "@preact/signals";
import type { Session } from "../../execution/session";
import type { RunView } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";

const cursors = new WeakMap<Session, CycleCursor>();

/** Returns the cursor of `session`, which keeps its cycle while the pane is hidden. */
export function getCycleCursor(session: Session): CycleCursor {
  const cursor = cursors.get(session) ?? new CycleCursor(session);
  cursors.set(session, cursor);
  return cursor;
}

class CycleCursor {
  /** The selected column, which applies only as long as the run shows `view`. */
  private readonly selection = signal<{ view?: RunView; columnOffset: number | null }>();
  /** The offset among the columns of the current step. Null selects the default, and -1 the last. */
  readonly columnOffset = computed(() => {
    const selection = this.selection.value;
    return selection && selection.view === this.session.throttledView.value ? selection.columnOffset : null;
  });
  private lastMove = Promise.resolve();

  constructor(private readonly session: Session) {}

  /** Moves one column in `direction`, after all earlier moves. */
  moveCursor(direction: 1 | -1): void {
    // The pane's own query reports a failed request.
    this.lastMove = this.lastMove.then(() => this.executeMove(direction)).catch(() => {});
  }

  private async executeMove(direction: 1 | -1): Promise<void> {
    const { session } = this;
    if (session.activity.value !== "idle") return;
    const view = session.isUpToDate.value
      ? await sendRequest("models.get_pipeline_view", session.id, this.columnOffset.value)
      : null;
    const offset = view ? view.columnOffset + direction : -1;
    if (view && offset >= 0 && offset < view.columnCount) {
      this.selectColumn(offset);
      return;
    }
    if (direction > 0 ? view?.isLastStep : !view) return;
    const step = view && session.view.value?.step;
    session.executeCommand({ kind: direction > 0 ? "step" : "back" });
    await this.waitUntilIdle();
    // An instruction that faults, or waits for input, leaves the run at the same step.
    if (view && session.view.value?.step === step) this.selectColumn(view.columnOffset);
    else this.selectColumn(direction > 0 ? 0 : -1);
  }

  private selectColumn(columnOffset: number): void {
    this.selection.value = { view: this.session.throttledView.value, columnOffset };
  }

  private async waitUntilIdle(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const dispose = effect(() => {
      if (this.session.activity.value === "idle") resolve();
    });
    await promise;
    dispose();
  }
}
