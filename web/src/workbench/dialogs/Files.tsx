// The list of all files, with their save states.
import { useSignal } from "@preact/signals";
import {
  Download,
  FileArchive,
  FileCode,
  FilePlus,
  FileText,
  FolderUp,
  Pencil,
  Trash2,
  Upload,
} from "lucide-preact";
import { Button } from "../../components/Button";
import { ErrorMessage } from "../../components/Message";
import { formatError, sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { ensureExtension, getExtension } from "../../workspace/names";
import { isStoragePersistent } from "../../workspace/startup";
import { workspace } from "../../workspace/workspace";
import { chooseDirectory, chooseFiles, downloadWorkFile, downloadWorkspace } from "../files";
import { closeDialog, Dialog, showDialog } from "../notices";
import { SaveStatus } from "../SaveStatus";
import { NewFile } from "./NewFile";
import { PromptDialog } from "./Prompt";

function showRenameDialog(file: WorkFile): void {
  async function renameFile(typedName: string) {
    const name = ensureExtension(typedName, getExtension(file.name));
    if (name === file.name) return;
    await workspace.renameFile(file, name, (...request) =>
      sendRequest("references.rewrite_references", ...request),
    );
  }
  const help = "Includes, settings and specs that name this file are updated.";
  showDialog(
    <PromptDialog
      title="Rename"
      label="Name"
      help={help}
      initial={file.name}
      button="Rename"
      onSubmit={renameFile}
    />,
  );
}

function FileRow({ file, onError }: { file: WorkFile; onError(message: string): void }) {
  // The confirmation applies to one text, and lapses if another tab changes the file.
  const textToDelete = useSignal<string>();
  const isDeleting = textToDelete.value === file.text.value;
  const Icon = file.machine.value ? FileCode : FileText;
  function openFile() {
    closeDialog();
    workspace.openFile(file);
  }
  function deleteFile() {
    try {
      workspace.deleteFile(file);
    } catch (error) {
      onError(formatError(error));
    }
  }
  return (
    <li class="row">
      <button type="button" class="entry" onClick={openFile}>
        <Icon size={16} aria-hidden />
        <span class="truncated">{file.name}</span>
      </button>
      {isDeleting ? (
        <Button label="Delete permanently" variant="danger" onClick={deleteFile} />
      ) : (
        <SaveStatus file={file} />
      )}
      <Button
        label={`Download ${file.name}`}
        icon={Download}
        variant="icon"
        onClick={() => downloadWorkFile(file)}
      />
      {file.backend.kind === "browser" && (
        <Button
          label={`Rename ${file.name}`}
          icon={Pencil}
          variant="icon"
          onClick={() => showRenameDialog(file)}
        />
      )}
      {workspace.canDelete(file) && (
        <Button
          label={`Delete ${file.name}`}
          icon={Trash2}
          variant="icon"
          pressed={isDeleting}
          onClick={() => {
            textToDelete.value = isDeleting ? undefined : file.text.value;
          }}
        />
      )}
    </li>
  );
}

export function Files() {
  const errorMessage = useSignal("");
  const files = workspace.files.value;
  const directoryName = workspace.disk?.directoryName.value;
  function showError(message: string) {
    errorMessage.value = message;
  }
  return (
    <Dialog title={directoryName ? `Files: ${directoryName}` : "Files"}>
      <div class="stack">
        <div class="row wrapping">
          <Button
            label="New file"
            icon={FilePlus}
            variant="outlined"
            onClick={() => showDialog(<NewFile />)}
          />
          <Button label="Open from this device" icon={Upload} variant="outlined" onClick={chooseFiles} />
          <Button label="Open a directory" icon={FolderUp} variant="outlined" onClick={chooseDirectory} />
          <Button
            label="Download all"
            icon={FileArchive}
            variant="outlined"
            disabled={!files.length}
            onClick={downloadWorkspace}
          />
        </div>
        <ul class="list file-list">
          {files.map((file) => (
            <FileRow key={file} file={file} onError={showError} />
          ))}
        </ul>
        <ErrorMessage text={errorMessage.value} />
        {files.some((file) => file.backend.kind === "browser") && (
          <p class="muted">
            {isStoragePersistent.value
              ? "This browser keeps the files that are saved in it until you clear its site data."
              : "A browser may clear its storage, for instance after a week without a visit. Download what you must not lose."}
          </p>
        )}
      </div>
    </Dialog>
  );
}
