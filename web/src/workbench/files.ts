// Imports files from the device and from links, and downloads them.

import { effect } from "@preact/signals";
import { findMachineForFile } from "../machines";
import { UserError } from "../runtime/lazy-worker";
import type { DecodedFile } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";
import { createArchive } from "../workspace/archive";
import { toBase64 } from "../workspace/base64";
import { decodeContent } from "../workspace/content";
import type { WorkFile } from "../workspace/file";
import { decodeLink, isLink } from "../workspace/links";
import { getBaseName, getExtension, isValidName } from "../workspace/names";
import { workspace } from "../workspace/workspace";
import { closeDialog, runAction, showNotice } from "./notices";
import { openArchive, openDirectory, readDirectory, toNewFile } from "./projects";
import { activeSession } from "./state";

/** How long the browser has to start a download before its object URL is revoked. */
const DOWNLOAD_URL_LIFETIME_MS = 60_000;

export function downloadFile(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: getBaseName(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_URL_LIFETIME_MS);
}

export function downloadWorkFile({ name, text }: WorkFile): void {
  downloadFile(name, decodeContent(text.value));
}

export function downloadWorkspace(): void {
  workspace.refreshFiles();
  const name = workspace.disk?.directoryName.value || "tickwork";
  downloadFile(`${name}.zip`, createArchive(workspace.files.value));
}

/** Downloads `files` as a zip file that is named after the first one. */
export function downloadProgram(files: WorkFile[]): void {
  const name = files[0]?.name ?? "program";
  downloadFile(`${name.slice(0, name.length - getExtension(name).length)}.zip`, createArchive(files));
}

export function chooseDirectory(): void {
  const input = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
  input.onchange = () => {
    closeDialog();
    const files = [...(input.files ?? [])];
    runAction(() => openDirectory(new Map(files.map((file) => [file.webkitRelativePath, file]))));
  };
  input.click();
}

export function chooseFiles(): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => {
    closeDialog();
    runAction(() => openFiles([...(input.files ?? [])]));
  };
  input.click();
}

async function readFile(file: File) {
  if (file.size > CATALOGUE.maxFileBytes) {
    throw new UserError(`${file.name} is larger than the limit of ${CATALOGUE.maxFileBytes / 2 ** 20} MiB`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new UserError(`cannot read ${file.name}`);
  });
  return sendRequest("files.decode_file", isValidName(file.name) ? file.name : "file.txt", toBase64(bytes));
}

const isProgram = ({ name, machine }: DecodedFile) => Boolean(machine || findMachineForFile(name));

/** Opens the dropped files and directories in `data`. */
async function openDroppedItems(data: DataTransfer): Promise<void> {
  // The items are accessible only until the event handler returns.
  const items = [...data.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  for (const { entry } of items)
    if (entry?.isDirectory) await openDirectory(await readDirectory(entry as FileSystemDirectoryEntry));
  await openFiles(items.flatMap(({ entry, file }) => (file && !entry?.isDirectory ? [file] : [])));
}

/** Opens the `selectedFiles` that can be read, and then throws the first error of the others. */
async function openFiles(selectedFiles: File[]): Promise<void> {
  const isArchive = ({ name }: File) => getExtension(name).toLowerCase() === ".zip";
  const results = await Promise.allSettled(selectedFiles.filter((file) => !isArchive(file)).map(readFile));
  const files = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  // Programs are sorted before data files, because `importFiles` opens the first file.
  files.sort((a, b) => Number(isProgram(b)) - Number(isProgram(a)));
  if (files.length) workspace.importFiles(files.map(toNewFile), "opened");
  for (const archive of selectedFiles.filter(isArchive)) await openArchive(archive);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

export function acceptDrops(): void {
  const addDragListener = (type: "dragover" | "drop", onData: (data: DataTransfer) => void) =>
    // The capture phase precedes the editor, which would insert the file's text at the cursor.
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation();
        document.body.classList.toggle("dropping", type === "dragover");
        onData(event.dataTransfer);
      },
      { capture: true },
    );
  addDragListener("dragover", (data) => Object.assign(data, { dropEffect: "copy" }));
  addDragListener("drop", (data) => runAction(() => openDroppedItems(data)));
  addEventListener(
    "dragleave",
    ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"),
  );
}

export async function openLink(): Promise<void> {
  const fragment = location.hash;
  if (!isLink(fragment)) return;
  // A reload would otherwise import the files again, beside the copies that have been edited since.
  history.replaceState(null, "", location.pathname + location.search);
  const files = await decodeLink(fragment);
  const imported = workspace.importFiles(files, "shared", { isFromLink: true });
  const [first] = imported;
  if (first && first.name !== files[0]?.name)
    showNotice(
      `Your files or their settings differ from the shared ones, so this program is \`${first.name}\`.`,
    );
  const spec = imported.at(-1);
  if (first && spec && fragment.endsWith("&debug")) debugLinkedCase(first, spec);
}

/** Runs `program` on the only case of `spec`, as soon as it has a session. A grading report links to this. */
function debugLinkedCase(program: WorkFile, spec: WorkFile): void {
  let hasStarted = false;
  const dispose = effect(() => {
    const session = activeSession.value;
    if (hasStarted || session?.file !== program) return;
    hasStarted = true;
    queueMicrotask(() => {
      dispose();
      session.resetRun();
      session.test.value = { spec: spec.name, index: 0, name: "the failed case" };
      session.resumeRun();
    });
  });
}
