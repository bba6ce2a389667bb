// The State pane: the registers, stack and call frames of the current run.
import { Cpu } from "lucide-preact";
import { EmptyState } from "../../components/EmptyState";
import { useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import { ValueGrid } from "../../components/ValueGrid";
import { formatLocation } from "../../execution/locations";
import type { ValueGroup } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { CommandButton } from "../CommandButton";
import { COMMANDS } from "../commands";
import { BASES, showInspector } from "../dialogs/Inspector";
import { liveSession, numberBase, revealLocation } from "../state";

export function BaseSelect() {
  return (
    <Select
      label="Base"
      value={numberBase.value}
      options={BASES}
      onChange={(selected) => {
        numberBase.value = selected;
      }}
    />
  );
}

export function State() {
  const { value: groups, errorMessage } = useQuery(() => {
    const session = liveSession.value;
    const base = numberBase.value;
    return session?.throttledView.value && (() => sendRequest("debugger.get_value_groups", session.id, base));
  }).value;
  if (!groups) {
    return (
      <EmptyState icon={Cpu} text={errorMessage ?? "Step through the program to watch its values change."}>
        {!errorMessage && <CommandButton command={COMMANDS.step} label="Take a step" variant="outlined" />}
      </EmptyState>
    );
  }
  return (
    <div class="scrolling groups">
      <BaseSelect />
      {groups.map((group) =>
        group.isUnused ? (
          <details key={group.title}>
            <summary>{group.title}: all zero</summary>
            <ValueGrid label={group.title} values={group.values} onSelect={showInspector} />
          </details>
        ) : (
          <div class={group.isStack ? "stack-group" : undefined}>
            <Heading group={group} />
            {group.values.length > 0 && (
              <ValueGrid label={group.title} values={group.values} onSelect={showInspector} />
            )}
            {group.footer && <p class="muted list-footer">{group.footer}</p>}
          </div>
        ),
      )}
    </div>
  );
}

function Heading({ group }: { group: ValueGroup }) {
  const { title, location } = group;
  return (
    <h2>
      {title}
      {group.function && <code class="function-name">{group.function}</code>}
      {location && (
        <button type="button" class="link" onClick={() => revealLocation(location)}>
          {formatLocation(location)}
        </button>
      )}
    </h2>
  );
}
