// The Stack pane: the frame of each active call of a byte-addressed program, with its saved registers.
import { Layers } from "lucide-preact";
import { EmptyState } from "../../components/EmptyState";
import { useQuery } from "../../components/queries";
import { ValueGrid } from "../../components/ValueGrid";
import { formatLocation } from "../../execution/locations";
import type { StackFrameView } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { showInspector } from "../dialogs/Inspector";
import { liveSession, numberBase, revealLocation } from "../state";
import { BaseSelect } from "./State";

export function Stack() {
  const { value: stack, errorMessage } = useQuery(() => {
    const session = liveSession.value;
    const base = numberBase.value;
    return session?.throttledView.value && (() => sendRequest("inspection.get_stack", session.id, base));
  }).value;
  if (!stack) return <EmptyState icon={Layers} text={errorMessage ?? "Run or step to see the stack."} />;
  if (!stack.frames.length) return <EmptyState icon={Layers} text="No call is active at this step." />;
  return (
    <>
      <div class="toolbar stack-toolbar">
        <span class="muted">The stack pointer is at the top.</span>
        <BaseSelect />
      </div>
      <ol class="scrolling stack-frames" aria-label="Stack frames">
        {stack.frames.map((frame) => (
          <StackFrame frame={frame} />
        ))}
        {stack.footer && <li class="muted list-footer">{stack.footer}</li>}
      </ol>
    </>
  );
}

function StackFrame({
  frame: { function: functionName, location, summary, slots },
}: {
  frame: StackFrameView;
}) {
  const title = functionName ?? "Top level";
  return (
    <li class="stack-frame">
      <h2>
        <code>{title}</code>
        <button type="button" class="link" onClick={() => revealLocation(location)}>
          {formatLocation(location)}
        </button>
        <span class="muted">{summary}</span>
      </h2>
      {slots.length > 0 && <ValueGrid label={`Frame of ${title}`} values={slots} onSelect={showInspector} />}
    </li>
  );
}
