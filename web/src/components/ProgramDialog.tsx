// A dialog that the running program has opened. It takes the place of the console's input field.
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Session } from "../execution/session";
import type { DialogView } from "../runtime/protocol";
import { Button } from "./Button";
import { Form } from "./Form";
import { TextField } from "./TextField";

export function ProgramDialog({ session, dialog }: { session: Session; dialog: DialogView }) {
  const { kind, title, message } = dialog;
  const element = useRef<HTMLDivElement>(null);
  const inputText = useSignal("");
  useLayoutEffect(() => {
    inputText.value = "";
    element.current?.querySelector<HTMLElement>("input, button")?.focus({ preventScroll: true });
  }, [dialog, inputText]);
  const isConfirmation = kind === "confirmation";
  const cancelDialog = () => session.answerDialog(null);
  return (
    <div
      ref={element}
      class="program-dialog"
      role="alertdialog"
      aria-label={title}
      aria-describedby="program-dialog-message"
      onKeyDown={({ key }) => key === "Escape" && cancelDialog()}
    >
      <strong>{title}</strong>
      <p id="program-dialog-message">{message}</p>
      <Form class="row" onSubmit={() => session.answerDialog(isConfirmation ? "yes" : inputText.value)}>
        {kind === "input" && <TextField label="Answer" value={inputText} />}
        <Button label={isConfirmation ? "Yes" : "OK"} variant="outlined" />
        {isConfirmation && (
          <Button label="No" variant="outlined" onClick={() => session.answerDialog("no")} />
        )}
        {kind !== "message" && <Button label="Cancel" onClick={cancelDialog} />}
      </Form>
    </div>
  );
}
