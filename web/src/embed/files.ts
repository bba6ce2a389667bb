// The files of embedded machines. A program's text is never stored; the files that it writes can be.

import { watchOutputs } from "../execution/outputs";
import type { Session } from "../execution/session";
import type { Machine } from "../runtime/protocol";
import { setFileContent } from "../runtime/python";
import { WorkFile } from "../workspace/file";
import { getDirectory } from "../workspace/names";
import type { Settings } from "../workspace/settings";
import { NamespacedStorage } from "../workspace/storage";

const storageDirectories = new Map<string, string>();
let programCount = 0;

/** Returns the browser storage for the `storage` attribute `storageName`. */
function openStorage(storageName: string): NamespacedStorage {
  return new NamespacedStorage(`embed/${encodeURIComponent(storageName)}`);
}

/** Returns the directory that the machines with `storageName` share. The first call restores its files. */
export function loadStorageDirectory(storageName: string): string {
  const loadedDirectory = storageDirectories.get(storageName);
  if (loadedDirectory) return loadedDirectory;
  const directory = `storage${storageDirectories.size + 1}/`;
  storageDirectories.set(storageName, directory);
  const storage = openStorage(storageName);
  function restoreFile(name: string) {
    const content = storage.get(name);
    setFileContent(directory + name, typeof content === "string" ? content : undefined);
  }
  for (const name of storage.names()) restoreFile(name);
  // This event reports the writes of other tabs.
  addEventListener("storage", ({ key }) => {
    const name = storage.parseKey(key ?? "");
    if (name) restoreFile(name);
  });
  return directory;
}

/** Stores each file that the program of `session` writes in the browser, under `storageName`. */
export function persistOutputs(session: Session, storageName: string): void {
  const storage = openStorage(storageName);
  const directory = getDirectory(session.file.name);
  watchOutputs(session, ({ name, content }) => {
    const relativeName = name.slice(directory.length);
    setFileContent(name, content);
    if (!storage.set(relativeName, content)) {
      session.errorMessage.value = `${relativeName} will be lost on reload: the browser's storage is full or disabled`;
    }
  });
}

/** Creates a file in `directory` that holds the program `text` and has a unique name. */
export function createProgramFile(
  machine: Machine,
  text: string,
  settings: Partial<Settings> = {},
  directory = "",
): WorkFile {
  const name = `${directory}program${++programCount}${machine.extensions[0]}`;
  return new WorkFile(name, { kind: "browser", saveText() {}, saveSettings() {} }, text, settings);
}
