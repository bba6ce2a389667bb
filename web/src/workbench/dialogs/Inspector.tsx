// The dialog for one register, memory word, local or slot. It shows, watches and assigns the value.
import { useSignal } from "@preact/signals";
import { Eye, History } from "lucide-preact";
import { Button } from "../../components/Button";
import { Form } from "../../components/Form";
import { ErrorMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { TextField } from "../../components/TextField";
import type { Session } from "../../execution/session";
import type { NumberBase, ValueView } from "../../runtime/protocol";
import { formatError, sendRequest } from "../../runtime/python";
import { listOtherOptions } from "../../workspace/watchpoints";
import { closeDialog, Dialog, showDialog } from "../notices";
import { liveSession } from "../state";

export const BASES: Record<NumberBase, string> = {
  decimal: "Decimal",
  unsigned: "Unsigned",
  hex: "Hex",
  binary: "Binary",
};

export function showInspector({ expression }: ValueView): void {
  const session = liveSession.value;
  if (!session || !expression) return;
  session.pauseRun();
  showDialog(<Inspector session={session} expression={expression} />);
}

/** Adds or removes the watchpoint `expression`, which is stored as it is. */
export function setWatchpoint({ file }: Session, expression: string, isWatched: boolean): void {
  const otherWatchpoints = file.settings.value.watchpoints.filter((watched) => watched !== expression);
  file.updateSettings({
    watchpoints: isWatched ? [...otherWatchpoints, expression] : otherWatchpoints,
    watchpointOptions: listOtherOptions(file, expression),
  });
}

function Inspector({ session, expression }: { session: Session; expression: string }) {
  const newValue = useSignal("");
  const errorMessage = useSignal("");
  const evaluation = useQuery(
    () =>
      session.throttledView.value &&
      (() => sendRequest("debugger.evaluate_expression", session.id, expression)),
  ).value;
  // The expression is qualified with its function or address, so that a later run watches the same
  // location.
  const watchExpression = useQuery(
    () =>
      session.throttledView.value &&
      (() => sendRequest("debugger.qualify_watchpoint", session.id, expression)),
  ).value.value;
  const isWatched = session.file.settings.value.watchpoints.some((watched) => watched === watchExpression);
  function seekLastWrite() {
    closeDialog();
    session.executeCommand({ kind: "seek_last_write", expression });
  }
  const assignValue = () =>
    session.assignValue(expression, newValue.value).then(closeDialog, (error) => {
      errorMessage.value = formatError(error);
    });
  return (
    <Dialog title={expression}>
      <div class="stack">
        <dl class="value-details">
          {Object.entries(evaluation.value ?? {}).map(([base, text]) => (
            <>
              <dt>{BASES[base as NumberBase] ?? "Value"}</dt>
              <dd>{text}</dd>
            </>
          ))}
        </dl>
        <div class="row wrapping">
          <Button
            label="Why? Go to where it was written"
            icon={History}
            variant="outlined"
            onClick={seekLastWrite}
          />
          <Button
            label="Pause when it changes"
            icon={Eye}
            variant="outlined"
            pressed={isWatched}
            disabled={!watchExpression}
            onClick={() => watchExpression && setWatchpoint(session, watchExpression, !isWatched)}
          />
        </div>
        <Form class="row" onSubmit={assignValue}>
          <TextField label="New value" placeholder="A new value, from here on" value={newValue} />
          <Button label="Set" variant="outlined" />
        </Form>
        <ErrorMessage text={errorMessage.value || evaluation.errorMessage} />
      </div>
    </Dialog>
  );
}
