// Shows in full the values that the console and the state view abbreviate.
import { useSignal } from "@preact/signals";
import { useQuery } from "../components/queries";
import type { Session } from "../execution/session";
import { sendRequest } from "../runtime/python";

/** Returns whether `text` contains an abbreviated value, in which an ellipsis replaces the omitted part. */
export const isAbbreviated = (text: string | null | undefined) => Boolean(text?.includes("..."));

/** A disclosure widget. It requests the values only while it is open, since formatting them can be slow. */
export function FullValues({ session }: { session: Session }) {
  const isOpen = useSignal(false);
  const { value, errorMessage } = useQuery(() =>
    isOpen.value && session.throttledView.value
      ? () => sendRequest("debugger.format_full_values", session.id)
      : undefined,
  ).value;
  return (
    <details class="full-values" onToggle={({ currentTarget }) => (isOpen.value = currentTarget.open)}>
      <summary>Show long values in full</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <pre tabIndex={0}>{value ?? errorMessage}</pre>
    </details>
  );
}
