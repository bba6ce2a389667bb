// Derives the status text and the Run button's label from a session.
import { pythonStatus } from "../runtime/python";
import type { Session } from "./session";

export interface Status {
  text: string;
  appearance: "idle" | "busy" | "paused" | "success" | "failure";
}

const STATUSES: Record<string, Status> = {
  waiting: { text: "Waiting for input", appearance: "paused" },
  uninitialized: { text: "Uninitialized value", appearance: "failure" },
  halted: { text: "Halted", appearance: "success" },
  fault: { text: "Fault", appearance: "failure" },
  limit: { text: "Limit reached", appearance: "failure" },
};

export function getRunStatus(session: Session | undefined): Status {
  if (pythonStatus.value === "starting") return { text: "Loading", appearance: "busy" };
  if (pythonStatus.value === "failed") return { text: "Python failed", appearance: "failure" };
  const view = session?.view.value;
  if (session && session.activity.value !== "idle" && view?.status !== "waiting") {
    return { text: "Running", appearance: "busy" };
  }
  if (!session || !view)
    return {
      text: session?.errorMessage.value ? "Cannot start" : "Ready",
      appearance: session?.errorMessage.value ? "failure" : "idle",
    };
  if (session.isStopped.value) return { text: "Stopped", appearance: "idle" };
  if (!session.isUpToDate.value) return { text: "Edited", appearance: "idle" };
  return STATUSES[view.status] ?? { text: "Paused", appearance: "paused" };
}

/** Returns the label of the button that runs and pauses `session`. */
export function getRunButtonLabel(session: Session | undefined): "Run" | "Pause" | "Continue" {
  if (session && session.activity.value !== "idle") return "Pause";
  return session?.isUpToDate.value && !session.hasEnded.value ? "Continue" : "Run";
}
