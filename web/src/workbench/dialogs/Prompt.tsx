import { useSignal } from "@preact/signals";
import { Button } from "../../components/Button";
import { Form } from "../../components/Form";
import { ErrorMessage, MessageParagraph } from "../../components/Message";
import { TextField } from "../../components/TextField";
import { formatError } from "../../runtime/python";
import { closeDialog, Dialog } from "../notices";

interface Props {
  title: string;
  label: string;
  initial?: string;
  help?: string;
  button: string;
  /** If it throws, the dialog stays open and shows the error. */
  onSubmit(text: string): unknown;
}

/** A dialog that prompts for one line of text. */
export function PromptDialog({ title, label, initial = "", help, button, onSubmit }: Props) {
  const text = useSignal(initial);
  const errorMessage = useSignal("");
  async function submitText() {
    try {
      await onSubmit(text.value.trim());
      closeDialog();
    } catch (error) {
      errorMessage.value = formatError(error);
    }
  }
  return (
    <Dialog title={title}>
      <Form class="stack" onSubmit={submitText}>
        {help && <MessageParagraph text={help} />}
        <div class="row">
          <TextField label={label} value={text} autofocus />
          <Button label={button} variant="primary" />
        </div>
        <ErrorMessage text={errorMessage.value} />
      </Form>
    </Dialog>
  );
}
