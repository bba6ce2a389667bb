import { formatLocation } from "../execution/locations";
import type { Session } from "../execution/session";
import { getRunStatus } from "../execution/status";

/** Shows the status of `session`. For a screen reader, it adds the line and the reason of a stop. */
export function StatusIndicator({ session }: { session: Session | undefined }) {
  const { text, appearance } = getRunStatus(session);
  const view = appearance === "busy" || appearance === "idle" ? undefined : session?.throttledView.value;
  return (
    <span class={`status ${appearance}`} role="status">
      <span class="status-text">{text}</span>
      <span class="visually-hidden">
        {view?.location && `, at ${formatLocation(view.location)}`}
        {view?.message && `: ${view.message}`}
      </span>
    </span>
  );
}
