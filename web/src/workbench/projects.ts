// Imports a project, which is a directory or a zip file, and finds the files of a program.
import { UserError } from "../runtime/lazy-worker";
import type { DecodedFile, Project } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";
import { toBase64 } from "../workspace/base64";
import type { NewFile, WorkFile } from "../workspace/file";
import { isValidName } from "../workspace/names";
import { workspace } from "../workspace/workspace";
import { showNotice } from "./notices";

const MAX_NAMES_IN_NOTICE = 3;

/** The files of a directory, by their paths. Each path starts with the directory's name. */
type DirectoryFiles = Map<string, File>;

export const toNewFile = ({ name, text, machine }: DecodedFile): NewFile => ({
  name,
  text,
  settings: { machine },
});

function checkSize(name: string, files: File[]): void {
  const { maxProjectFiles, maxProjectBytes } = CATALOGUE;
  if (files.length > maxProjectFiles || files.reduce((sum, { size }) => sum + size, 0) > maxProjectBytes) {
    throw new UserError(
      `${name} is too large: a project has at most ${maxProjectFiles} files and ${maxProjectBytes / 2 ** 20} MiB`,
    );
  }
}

/** Returns the files below the dropped `directory`, except hidden ones. */
export async function readDirectory(directory: FileSystemDirectoryEntry): Promise<DirectoryFiles> {
  const files: DirectoryFiles = new Map();
  const worklist: FileSystemEntry[] = [directory];
  for (const entry of worklist) {
    if (entry.isFile) {
      const file = await new Promise<File>((...callbacks) =>
        (entry as FileSystemFileEntry).file(...callbacks),
      );
      files.set(entry.fullPath.slice(1), file);
      checkSize(directory.name, [...files.values()]);
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const readBatch = () =>
      new Promise<FileSystemEntry[]>((...callbacks) => reader.readEntries(...callbacks));
    for (let batch = await readBatch(); batch.length; batch = await readBatch())
      worklist.push(...batch.filter(({ name }) => !name.startsWith(".")));
  }
  return files;
}

export async function openDirectory(files: DirectoryFiles): Promise<void> {
  const entries = [...files].filter(([path]) => !/(^|\/)\./.test(path));
  checkSize(
    "the directory",
    entries.map(([, file]) => file),
  );
  const contents = await Promise.all(
    entries.map(async ([path, file]) => [path, toBase64(await file.arrayBuffer())]),
  );
  importProject(await sendRequest("projects.decode_directory", Object.fromEntries(contents)));
}

export async function openArchive(file: File): Promise<void> {
  checkSize(file.name, [file]);
  importProject(await sendRequest("projects.decode_archive", file.name, toBase64(await file.arrayBuffer())));
}

function importProject({ files, skippedNames }: Project): void {
  const validFiles = files.filter(({ name }) => isValidName(name));
  if (validFiles.length) workspace.importFiles(validFiles.map(toNewFile), "opened");
  const omitted = [...files.map(({ name }) => name).filter((name) => !isValidName(name)), ...skippedNames];
  if (!omitted.length) return;
  const names = omitted.slice(0, MAX_NAMES_IN_NOTICE).map((name) => `\`${name}\``);
  if (omitted.length > names.length) names.push(`${omitted.length - names.length} more`);
  showNotice(
    `Left out, as unused binary files or for their names: ${new Intl.ListFormat("en").format(names)}.`,
  );
}

/** Returns `file`, followed by the files that its program needs. */
export async function listProgramFiles(file: WorkFile): Promise<WorkFile[]> {
  await file.pendingDetection;
  const descriptor = file.descriptor.value;
  const dependencies = descriptor
    ? await sendRequest("files.list_dependencies", descriptor, file.settings.value.set)
    : [];
  const names = new Set([...dependencies, file.memoryName.value]);
  return [file, ...workspace.files.value.filter((other) => other !== file && names.has(other.name))];
}
