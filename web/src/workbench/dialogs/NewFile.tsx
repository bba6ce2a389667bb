// Asks for the name of a new file, and creates it.
import { useSignal } from "@preact/signals";
import { useState } from "preact/hooks";
import { Button } from "../../components/Button";
import { Form } from "../../components/Form";
import { ErrorMessage } from "../../components/Message";
import { TextField } from "../../components/TextField";
import { findMachineForFile, MACHINES } from "../../machines";
import type { Machine } from "../../runtime/protocol";
import { formatError } from "../../runtime/python";
import { ensureExtension, getExtension, hasKnownExtension } from "../../workspace/names";
import { workspace } from "../../workspace/workspace";
import { closeDialog, Dialog } from "../notices";
import { activeProgram, getLineLocation, revealLocation } from "../state";

export function NewFile({
  machine = activeProgram.value?.machine.value ?? MACHINES[0],
}: {
  machine?: Machine;
}) {
  const [extension, setExtension] = useState(machine?.extensions[0] ?? "");
  const [typedName, setTypedName] = useState(() => workspace.browser.findFreeName(`program${extension}`));
  const errorMessage = useSignal("");
  const name = ensureExtension(typedName.trim(), extension);
  const selectedMachine = findMachineForFile(name);

  function selectMachine({ extensions: [newExtension = ""] }: Machine) {
    const stem = hasKnownExtension(name) ? name.slice(0, -getExtension(name).length) : name;
    setExtension(newExtension);
    setTypedName((stem || "program") + newExtension);
  }

  function createFile() {
    try {
      workspace.checkNewName(name);
    } catch (error) {
      errorMessage.value = formatError(error);
      return;
    }
    // A course uses one dialect, so a new program inherits that of the current one.
    const { dialect, rules, quirks } = activeProgram.value?.settings.value ?? {};
    const settings = selectedMachine === activeProgram.value?.machine.value ? { dialect, rules, quirks } : {};
    closeDialog();
    workspace.createFile({ name, text: selectedMachine?.starterProgram ?? "", settings });
    revealLocation(getLineLocation(name, 1));
  }

  return (
    <Dialog title="New file">
      <Form class="stack" onSubmit={createFile}>
        <div class="row wrapping">
          {MACHINES.map((option) => (
            <Button
              label={option.title}
              variant="outlined"
              pressed={option === selectedMachine}
              onClick={() => selectMachine(option)}
            />
          ))}
        </div>
        <div class="row">
          <TextField label="Name" value={typedName} onInput={setTypedName} autofocus />
          <Button label="Create" variant="primary" />
        </div>
        <p class="muted">
          {name === typedName.trim()
            ? "The extension selects the machine. A memory file ends in .json or .mem, and tests in .toml."
            : `The file will be called ${name}.`}
        </p>
        <ErrorMessage text={errorMessage.value} />
      </Form>
    </Dialog>
  );
}
