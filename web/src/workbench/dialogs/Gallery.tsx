// The dialog that lists the example programs by machine.
import { Plus } from "lucide-preact";
import { Button } from "../../components/Button";
import { findMachineForFile, MACHINES } from "../../machines";
import { EXAMPLES, type Example } from "../../workspace/gallery";
import { workspace } from "../../workspace/workspace";
import { closeDialog, Dialog, showDialog } from "../notices";
import { NewFile } from "./NewFile";

function openExample({ title, files }: Example): void {
  closeDialog();
  workspace.importFiles(files, title.toLowerCase());
}

export function Gallery() {
  return (
    <Dialog title="Examples" isWide>
      {MACHINES.map((machine) => (
        <section class="example-section" aria-label={machine.title}>
          <div class="row">
            <h3 class="spacer">
              {machine.title} <span class="muted">{machine.summary}</span>
            </h3>
            <Button label="New" icon={Plus} onClick={() => showDialog(<NewFile machine={machine} />)} />
          </div>
          <div class="tiles">
            {EXAMPLES.filter(({ files }) => findMachineForFile(files[0].name) === machine).map((example) => (
              <button type="button" class="tile" onClick={() => openExample(example)}>
                <strong>{example.title}</strong> <span>{example.description}</span>
              </button>
            ))}
          </div>
        </section>
      ))}
    </Dialog>
  );
}
