// The commands that act on the text at the cursor.
import type { EditorView } from "@codemirror/view";
import { signal } from "@preact/signals";
import { applyEdits, applyEditsToText } from "../editor/analysis";
import { showHoverAtCursor } from "../editor/assistance";
import { getPosition } from "../editor/base";
import { UserError } from "../runtime/lazy-worker";
import type { FileEdit, ProgramDescriptor } from "../runtime/protocol";
import { filesVersion, sendRequest } from "../runtime/python";
import type { WorkFile } from "../workspace/file";
import { workspace } from "../workspace/workspace";
import { LocationListDialog } from "./dialogs/LocationList";
import { PromptDialog } from "./dialogs/Prompt";
import { showDialog, showNotice } from "./notices";
import { revealLocation } from "./state";

/** The editor of the active tab. */
export const editor = signal<EditorView>();

interface Cursor {
  view: EditorView;
  file: WorkFile;
  /** The arguments of a request about the cursor. `line` and `column` are zero-based. */
  position: [descriptor: ProgramDescriptor, line: number, column: number];
}

/** Returns the cursor of the active editor, or undefined unless that holds an editable program. */
export function getCursor(): Cursor | undefined {
  const view = editor.value;
  const file = workspace.active.value;
  const descriptor = file?.backend.kind === "library" ? undefined : file?.descriptor.value;
  return (
    view &&
    file &&
    descriptor && {
      view,
      file,
      position: [descriptor, ...getPosition(view.state.doc, view.state.selection.main.head)],
    }
  );
}

export const showHover = ({ view }: Cursor) => showHoverAtCursor(view);

export async function goToDefinition({ position }: Cursor): Promise<void> {
  const location = await sendRequest("editor.find_definition", ...position);
  if (location) await revealLocation(location);
  else showNotice("The cursor is not on a name that has a definition.");
}

export async function findReferences({ position }: Cursor): Promise<void> {
  const locations = await sendRequest("editor.find_references", ...position);
  if (locations.length) showDialog(<LocationListDialog title="References" locations={locations} />);
  else showNotice("The cursor is not on a name.");
}

export async function showOutline({ position: [descriptor] }: Cursor): Promise<void> {
  const locations = await sendRequest("editor.list_symbols", descriptor);
  if (locations.length)
    showDialog(<LocationListDialog title="Labels, macros and functions" locations={locations} />);
  else showNotice("The program defines no names.");
}

/** Applies the edits that `request` resolves to, unless a file has changed since it was sent. */
async function applyFileEdits(request: Promise<FileEdit[]>): Promise<void> {
  const version = filesVersion.value;
  const edits = await request;
  if (filesVersion.value !== version) throw new UserError("the text has changed in the meantime; try again");
  for (const [name, fileEdits] of Map.groupBy(edits, ({ file }) => file)) {
    const file = workspace.findFile(name);
    if (editor.value && file === workspace.active.value) applyEdits(editor.value, fileEdits);
    else file?.editText(applyEditsToText(file.text.value, fileEdits));
  }
}

export const formatFile = ({ position: [descriptor] }: Cursor) =>
  applyFileEdits(sendRequest("editor.format_file", descriptor));

export async function showRenameDialog({ position }: Cursor): Promise<void> {
  const text = await sendRequest("editor.prepare_rename", ...position);
  const renameSymbol = (name: string) =>
    applyFileEdits(sendRequest("editor.rename_symbol", ...position, name));
  showDialog(
    <PromptDialog
      title={`Rename ${text}`}
      label="New name"
      initial={text}
      button="Rename"
      onSubmit={renameSymbol}
    />,
  );
}
