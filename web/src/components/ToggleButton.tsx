import type { Signal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import { Button } from "./Button";

/** A button that toggles the signal `state`. */
export function ToggleButton({
  state,
  ...rest
}: {
  label: string;
  icon: LucideIcon;
  state: Signal<boolean>;
}) {
  return <Button {...rest} pressed={state.value} onClick={() => (state.value = !state.value)} />;
}
