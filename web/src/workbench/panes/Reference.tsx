// The Reference pane: the instructions of the active program's machine, from their declarations.
import { signal } from "@preact/signals";
import { ErrorMessage, InlineMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { TextField } from "../../components/TextField";
import { DEFAULT_MACHINE } from "../../machines";
import { sendRequest } from "../../runtime/python";
import { activeProgram } from "../state";

const searchText = signal("");

export function Reference() {
  const { value: entries, errorMessage } = useQuery(() => {
    const machine = activeProgram.value?.machine.value?.name ?? DEFAULT_MACHINE.name;
    return () => sendRequest("views.get_reference", machine);
  }).value;
  const words = searchText.value.toLowerCase().split(/\s+/);
  const matches = entries?.filter(({ text, manual }) =>
    words.every((word) => `${text} ${manual}`.toLowerCase().includes(word)),
  );
  return (
    <>
      <div class="toolbar">
        <TextField label="Search the reference" placeholder="Search, by name or meaning" value={searchText} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <section class="scrolling" aria-label="Reference entries" tabIndex={0}>
        <ErrorMessage text={errorMessage} />
        {matches?.length === 0 && <p class="muted list-footer">Nothing matches.</p>}
        <dl class="reference">
          {matches?.map(({ kind, text, manual, details }) => (
            <div>
              <dt class={`token-${kind}`}>{text}</dt>
              <dd>
                <InlineMessage text={manual} />
                {details && <small>{details}</small>}
              </dd>
            </div>
          ))}
        </dl>
      </section>
    </>
  );
}
