// The rows of the Breakpoints pane that show the value of an expression at every step.
import { Pin, X } from "lucide-preact";
import { Button } from "../../components/Button";
import { useQuery } from "../../components/queries";
import { sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { liveSession, numberBase } from "../state";

/** Adds or removes the displayed expression `text`, which may start with a format such as `/x`. */
export function setDisplay(file: WorkFile, text: string, isDisplayed: boolean): void {
  const otherDisplays = file.settings.value.displays.filter((display) => display !== text);
  file.updateSettings({ displays: isDisplayed ? [...otherDisplays, text] : otherDisplays });
}

export function DisplayedExpressions({ file }: { file: WorkFile }) {
  const { value: results, errorMessage } = useQuery(() => {
    const session = liveSession.value;
    const base = numberBase.value;
    const displays = session?.file.settings.value.displays;
    return session?.throttledView.value && displays?.length
      ? () => sendRequest("inspection.format_displays", session.id, displays, base)
      : undefined;
  }).value;
  const values = new Map(results);
  return (
    <>
      {file.settings.value.displays.map((text) => (
        <li class="row display-row" key={text}>
          <span class="entry">
            <Pin size={14} aria-hidden />
            <code>{text}</code>
            <code class="display-value">{values.get(text) ?? errorMessage}</code>
          </span>
          <Button
            label={`Stop displaying ${text}`}
            icon={X}
            variant="icon"
            onClick={() => setDisplay(file, text, false)}
          />
        </li>
      ))}
    </>
  );
}
