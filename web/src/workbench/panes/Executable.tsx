// Takes the editor's place for an executable: its symbols, with a breakpoint for each, and its disassembly.
import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { ErrorMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { TextField } from "../../components/TextField";
import { sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { analysis, getActiveDescriptor } from "../state";
import { Listing } from "./Listing";

const MAX_VISIBLE_SYMBOLS = 200;

export function Executable({ file }: { file: WorkFile }) {
  const filter = useSignal("");
  const selectedIndex = useSignal<number>();
  useLayoutEffect(() => {
    // The Problems pane would otherwise keep the diagnostics of the previous tab.
    analysis.value = {};
  }, []);
  const { value: symbols = [], errorMessage } = useQuery(() => {
    const descriptor = getActiveDescriptor();
    if (!descriptor) return;
    // The summary would hide why the file is refused.
    return () =>
      sendRequest("views.list_code_symbols", descriptor).catch((error) => {
        throw Object.assign(error, { summary: undefined });
      });
  }).value;
  if (errorMessage) return <ErrorMessage text={errorMessage} />;
  const breakpoints = file.settings.value.symbolBreakpoints;
  const matches = symbols.filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()));
  function toggleBreakpoint(name: string) {
    const others = breakpoints.filter((other) => other !== name);
    file.updateSettings({ symbolBreakpoints: breakpoints.includes(name) ? others : [...others, name] });
  }
  return (
    <div class="executable">
      <div class="symbols">
        <TextField label="Find a symbol" placeholder="Find a symbol" value={filter} />
        <ul class="list scrolling" aria-label="Symbols">
          {matches.slice(0, MAX_VISIBLE_SYMBOLS).map(([name, index]) => (
            <li class="row" key={name}>
              <input
                type="checkbox"
                aria-label={`Break at ${name}`}
                title={`Break at ${name}`}
                checked={breakpoints.includes(name)}
                onChange={() => toggleBreakpoint(name)}
              />
              <button type="button" class="entry" onClick={() => (selectedIndex.value = index)}>
                <code class="truncated">{name}</code>
              </button>
            </li>
          ))}
          {matches.length > MAX_VISIBLE_SYMBOLS && (
            <li class="muted list-footer">and {matches.length - MAX_VISIBLE_SYMBOLS} more</li>
          )}
        </ul>
      </div>
      <div class="pane">
        <Listing selectedIndex={selectedIndex} />
      </div>
    </div>
  );
}
