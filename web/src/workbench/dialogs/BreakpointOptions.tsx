// The dialogs that edit the condition and the ignore count of a breakpoint or a watchpoint.
import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Button } from "../../components/Button";
import { Form } from "../../components/Form";
import { ErrorMessage, MessageParagraph } from "../../components/Message";
import { TextField } from "../../components/TextField";
import type { Watchpoint } from "../../runtime/protocol";
import type { WorkFile } from "../../workspace/file";
import { updateWatchpoint } from "../../workspace/watchpoints";
import { closeDialog, Dialog, showDialog } from "../notices";

interface HitOptions {
  condition: string;
  ignoreCount: number;
}

interface Props {
  title: string;
  file: WorkFile;
  initial: Partial<HitOptions>;
  onSubmit(options: HitOptions): void;
  children?: ComponentChildren;
}

function OptionsDialog({ title, file, initial, onSubmit, children }: Props) {
  const condition = useSignal(initial.condition ?? "");
  const ignoreCount = useSignal(String(initial.ignoreCount || ""));
  const errorMessage = useSignal("");
  function submitOptions() {
    const digits = ignoreCount.value.trim().replaceAll(",", "");
    if (!/^\d{0,15}$/.test(digits)) {
      errorMessage.value = "The ignore count must be an integer from 0 to 999,999,999,999,999.";
      return;
    }
    onSubmit({ condition: condition.value.trim(), ignoreCount: Number(digits) });
    closeDialog();
  }
  return (
    <Dialog title={title}>
      <Form class="stack" onSubmit={submitOptions}>
        <MessageParagraph
          text={`The run pauses only if the condition is true, as in \`${file.machine.value?.exampleCondition}\`. Without a condition, it always pauses.`}
        />
        <div class="row">
          <TextField label="Condition" placeholder="Condition" value={condition} autofocus />
        </div>
        <MessageParagraph text="The ignore count is the number of hits that each run passes before it pauses." />
        <div class="row">
          <TextField label="Ignore count" placeholder="Ignore count" value={ignoreCount} />
        </div>
        {children}
        <ErrorMessage text={errorMessage.value} />
        <div class="row">
          <Button label="Set" variant="primary" />
        </div>
      </Form>
    </Dialog>
  );
}

export function showBreakpointDialog(file: WorkFile, line: number): void {
  const breakpoint = file.findBreakpoint(line);
  const isTemporary = signal(breakpoint?.isTemporary ?? false);
  showDialog(
    <OptionsDialog
      title={`Breakpoint on line ${line}`}
      file={file}
      initial={breakpoint ?? {}}
      onSubmit={(options) => file.setBreakpoint(line, { ...options, isTemporary: isTemporary.value })}
    >
      <label class="row">
        <input
          type="checkbox"
          checked={isTemporary}
          onChange={({ currentTarget }) => (isTemporary.value = currentTarget.checked)}
        />
        Temporary: remove it when it pauses the run
      </label>
    </OptionsDialog>,
  );
}

export function showWatchpointDialog(file: WorkFile, watchpoint: Watchpoint): void {
  showDialog(
    <OptionsDialog
      title={`Watchpoint on ${watchpoint.expression}`}
      file={file}
      initial={watchpoint}
      onSubmit={(options) => updateWatchpoint(file, { ...watchpoint, ...options })}
    />,
  );
}
