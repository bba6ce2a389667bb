// The display of a byte-addressed machine with its controls, in the workbench and in an embedded machine.
import { useSignal } from "@preact/signals";
import { Gamepad2, Settings2, Volume2, VolumeX } from "lucide-preact";
import { useRef } from "preact/hooks";
import { Button } from "../components/Button";
import { ErrorMessage, InlineMessage } from "../components/Message";
import { TYPING_DEBOUNCE_MS, useQuery } from "../components/queries";
import { SpeedSelect } from "../components/SpeedSelect";
import { ToggleButton } from "../components/ToggleButton";
import type { Session } from "../execution/session";
import { isSoundEnabled } from "../execution/tones";
import type { ResolvedBitmap } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";
import { BitmapForm } from "./BitmapForm";
import { Keypad } from "./Keypad";
import { Screen } from "./Screen";

/** Returns the line below the picture: why the run has stopped, or else what the user can do. */
function getCaption(session: Session): string {
  const view = session.view.value;
  if (!view || !session.isUpToDate.value) return "Run the program to see what it draws.";
  if (session.activity.value !== "idle")
    return view.usesKeyboard ? "The arrow keys type `w`, `a`, `s` and `d`." : "";
  if (view.message && view.status !== "halted") return view.message;
  return "Click a pixel, or use the arrow keys and Enter, to go back to the instruction that drew it.";
}

/** The caller must give it a `key` that changes with `session`. */
export function Display({ session }: { session: Session }) {
  const { file } = session;
  const showsSettings = useSignal(false);
  const { value: resolved, errorMessage } = useQuery(() => {
    const descriptor = file.text.value && file.descriptor.value;
    const { bitmap } = file.settings.value;
    return descriptor ? () => sendRequest("display.resolve_bitmap", descriptor, bitmap) : undefined;
  }, TYPING_DEBOUNCE_MS).value;
  // The last picture stays while an edit leaves the program with errors.
  const lastBitmap = useRef<ResolvedBitmap>(undefined);
  lastBitmap.current = resolved ?? lastBitmap.current;
  const bitmap = lastBitmap.current;
  const view = session.view.value;
  const isInPast = session.isUpToDate.value && session.activity.value === "idle" && view && view.fraction < 1;
  function playFromHere() {
    session.executeCommand({ kind: "discard_future" });
    session.executeCommand({ kind: "resume" });
  }
  return (
    <div class="display">
      <div class="toolbar">
        <SpeedSelect file={file} />
        {isInPast && view.usesKeyboard && view.step !== "0" && (
          <Button label="Play from here" icon={Gamepad2} variant="outlined" onClick={playFromHere} />
        )}
        <span class="spacer" />
        <Button
          label="Sound"
          icon={isSoundEnabled.value ? Volume2 : VolumeX}
          variant="icon"
          pressed={isSoundEnabled.value}
          onClick={() => (isSoundEnabled.value = !isSoundEnabled.value)}
        />
        <ToggleButton label="Bitmap" icon={Settings2} state={showsSettings} />
      </div>
      {bitmap && showsSettings.value && <BitmapForm file={file} bitmap={bitmap} />}
      <ErrorMessage text={bitmap ? (bitmap.error ?? undefined) : errorMessage} />
      {bitmap && !bitmap.error && <Screen session={session} settings={bitmap.settings} />}
      {view?.usesKeyboard && <Keypad onKey={(key) => session.pressKey(key, false)} />}
      <p class="display-caption muted">
        <InlineMessage text={getCaption(session)} />
      </p>
    </div>
  );
}
