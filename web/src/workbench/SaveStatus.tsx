// Shows where each file's text is stored, and what prevents it from being saved.
import { Check, Ellipsis, HardDrive, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Button } from "../components/Button";
import { InlineMessage } from "../components/Message";
import type { SaveState, WorkFile } from "../workspace/file";
import { workspace } from "../workspace/workspace";
import { ConflictDialog } from "./dialogs/Conflict";
import { downloadWorkFile, downloadWorkspace } from "./files";
import { runAction, showDialog } from "./notices";

interface StatePresentation {
  label: string;
  icon: LucideIcon;
  /** A full sentence, which Ctrl+S and the tooltip show. */
  description: string;
}

const PRESENTATIONS: Record<SaveState, StatePresentation> = {
  "saved-in-browser": {
    label: "Saved in the browser",
    icon: Check,
    description:
      "The file is saved in this browser, but no file on your device changes. To hand it in, use Download.",
  },
  "saved-on-disk": { label: "Saved on disk", icon: HardDrive, description: "The file is saved on disk." },
  saving: { label: "Saving", icon: Ellipsis, description: "The latest edits have not reached the disk yet." },
  unconfirmed: {
    label: "Checking the disk",
    icon: Ellipsis,
    description: "Another tab has handled the latest edits, and this tab has not read the disk since.",
  },
  draft: {
    label: "Not saved on disk",
    icon: TriangleAlert,
    description: "The file is not saved on disk. Its edits are kept in this browser until it can be.",
  },
  conflict: {
    label: "Not saved: conflict",
    icon: TriangleAlert,
    description: "The file is not saved, because it has changed on disk. Choose which version to keep.",
  },
  unsaved: {
    label: "Not saved",
    icon: TriangleAlert,
    description: "The file is not saved anywhere. Download it before you close this page.",
  },
};

function getPresentation(file: WorkFile | undefined): StatePresentation | undefined {
  const state = file && workspace.getSaveState(file);
  return state && PRESENTATIONS[state];
}

export function describeSaveState(file: WorkFile | undefined): string {
  return getPresentation(file)?.description ?? "No file of yours is open.";
}

export function SaveStatus({ file }: { file: WorkFile }) {
  const presentation = getPresentation(file);
  if (!presentation) return null;
  const { label, icon: Icon, description } = presentation;
  return (
    <span class={Icon === TriangleAlert ? "save-status warning" : "save-status"} title={description}>
      <Icon size={13} aria-hidden />
      <span>{label}</span>
    </span>
  );
}

/** The icon in the tab of `file`, if it cannot be saved. */
export function SaveWarningIcon({ file }: { file: WorkFile }) {
  const presentation = getPresentation(file);
  return presentation?.icon === TriangleAlert ? (
    <TriangleAlert size={13} aria-label={presentation.label} />
  ) : null;
}

function Alert({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="alert-bar" role="alert">
      <span>
        <InlineMessage text={text} />
      </span>
      {children}
    </div>
  );
}

function AlertButton({ label, action }: { label: string; action(): unknown }) {
  return <Button label={label} variant="outlined" onClick={() => runAction(action)} />;
}

function FileAlert({ file }: { file: WorkFile }) {
  const conflict = file.conflict.value;
  const writeError = workspace.disk?.getWriteError(file);
  if (conflict?.diskText !== undefined) {
    return (
      <Alert text={`\`${file.name}\` has changed on disk, and you have edits that are not saved.`}>
        <AlertButton label="Compare and choose" action={() => showDialog(<ConflictDialog file={file} />)} />
      </Alert>
    );
  }
  if (conflict) {
    return (
      <Alert text={`\`${file.name}\` is gone from the disk.`}>
        <AlertButton label="Save it again" action={() => workspace.resolveConflict(file, "mine")} />
        <AlertButton label="Discard it" action={() => workspace.resolveConflict(file, "disk")} />
      </Alert>
    );
  }
  if (!writeError) return null;
  return (
    <Alert text={`\`${file.name}\` is not saved on disk: ${writeError.message}.`}>
      {writeError.kind === "encoding" ? (
        <AlertButton label="Convert to UTF-8" action={() => workspace.disk?.convertToUtf8(file)} />
      ) : (
        <AlertButton label="Download" action={() => downloadWorkFile(file)} />
      )}
    </Alert>
  );
}

/** The alerts for all files, including those that are not open. */
export function SaveAlerts() {
  const connectionError = workspace.disk?.connectionError.value;
  const hasUnsavedWork = workspace.store.hasUnsavedWork.value;
  const directoryName = workspace.disk?.directoryName.value;
  const destination = directoryName ? `\`${directoryName}\` on disk` : "the disk";
  const messagePrefix = hasUnsavedWork ? "Edits" : "Edits are kept in the browser, but";
  return (
    <div class="save-alerts">
      {workspace.files.value.map((file) => (
        <FileAlert key={file} file={file} />
      ))}
      {connectionError && (
        <Alert text={`${messagePrefix} do not reach ${destination}: ${connectionError}.`} />
      )}
      {hasUnsavedWork && (
        <Alert text="The browser's storage is full or switched off, so your edits are not saved in it.">
          <AlertButton label="Download all" action={downloadWorkspace} />
        </Alert>
      )}
    </div>
  );
}
