// The operations on the user's files. Storage and network are injected, so this runs without a browser.
import { batch } from "@preact/signals";
import { findMachineForFile } from "../machines";
import { UserError } from "../runtime/lazy-worker";
import type { ReferringFile } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";
import { BrowserBackend } from "./browser";
import { isBinary } from "./content";
import { DiskBackend } from "./disk";
import { isDataFile, type NewFile, type SaveState, type StorageBackend, WorkFile } from "./file";
import { FileList } from "./file-list";
import { addNumber, addSuffix, hasKnownExtension, isValidName } from "./names";
import { getSharedSettings, readSettings, type Settings } from "./settings";
import { type JsonStore, localStore } from "./storage";
import type { DiskTransport } from "./transport";

const LIBRARY_BACKEND: StorageBackend = { kind: "library", saveText() {}, saveSettings() {} };

export type ConflictChoice = "mine" | "disk" | "both";
export type ReferenceRewriter = (
  files: ReferringFile[],
  oldName: string,
  newName: string,
) => Promise<ReferringFile[]>;

export class Workspace extends FileList {
  browser: BrowserBackend;
  disk?: DiskBackend;

  constructor(readonly store: JsonStore) {
    super();
    this.browser = new BrowserBackend(this, store, "browser");
  }

  /** Switches to a served directory, whose data in the browser is stored under `scope`. */
  attachDisk(scope: string, transport: DiskTransport, isOneFile: boolean): void {
    this.browser = new BrowserBackend(this, this.store, scope);
    this.disk = new DiskBackend(this, this.store, scope, this.browser, transport, isOneFile);
  }

  async loadFiles(): Promise<void> {
    this.browser.refreshFiles();
    await this.disk?.loadFiles();
  }

  /** Loads all that other tabs have stored. Storage events arrive late, and a suspended tab misses them. */
  refreshFiles(): void {
    this.browser.refreshFiles();
    this.disk?.refreshFiles();
  }

  handleStorageChange(key: string): void {
    this.browser.handleStorageChange(key);
    this.disk?.handleStorageChange(key);
  }

  /** Returns undefined for a library file, which is read-only. */
  getSaveState(file: WorkFile): SaveState | undefined {
    if (!this.files.value.includes(file)) return undefined;
    return file.backend === this.disk ? this.disk.getSaveState(file) : this.browser.getSaveState(file);
  }

  /** `name` may also be the path of a library that comes with the package. */
  async openFileByName(name: string): Promise<void> {
    const text = this.findFile(name) ? "" : await sendRequest("files.read_text", name);
    this.openFile(this.findFile(name) ?? new WorkFile(name, LIBRARY_BACKEND, text));
  }

  /**
   * Adds `newFiles` to the browser's files, opens the first, and replaces nothing.
   *
   * An existing file is reused if it has the same text and the settings that the new one specifies. If one
   * differs, a single file gets a numbered name, and several go into a numbered `directory`.
   * With `isFromLink`, a reused file must have no other settings, and no file becomes trusted.
   */
  importFiles(newFiles: NewFile[], directory = "copy", { isFromLink = false } = {}): WorkFile[] {
    this.refreshFiles();
    const getName = ({ name }: NewFile, number: number) =>
      newFiles.length === 1 || number === 1
        ? addNumber(name, number)
        : `${addNumber(directory, number)}/${name}`;
    function isCompatible({ text, settings }: NewFile, existing: WorkFile | undefined): boolean {
      if (!existing) return true;
      const existingSettings = getSharedSettings(existing.settings.peek());
      const newSettings = getSharedSettings(readSettings(settings));
      const keys = Object.keys({
        ...(isFromLink && existingSettings),
        ...newSettings,
      }) as (keyof Settings)[];
      return (
        existing.text.peek() === text &&
        keys.every((key) => JSON.stringify(existingSettings[key]) === JSON.stringify(newSettings[key]))
      );
    }

    let number = 1;
    while (!newFiles.every((file) => isCompatible(file, this.findFile(getName(file, number))))) number++;
    const files = newFiles.map((file) => {
      const name = getName(file, number);
      const settings = getSharedSettings(readSettings(file.settings));
      const imported = this.findFile(name) ?? this.browser.createFile({ name, text: file.text, settings });
      if (!isFromLink) imported.updateSettings({ isTrusted: true });
      return imported;
    });
    this.openFile(files[0]);
    return files;
  }

  /** Creates `file` under a free name, on disk if a directory is served and the extension is known. */
  createFile(file: NewFile): WorkFile {
    const name = this.findFreeName(file.name);
    const backend = (this.isDirectoryServed && hasKnownExtension(name) && this.disk) || this.browser;
    return backend.createFile({
      ...file,
      name,
      settings: { ...readSettings(file.settings), isTrusted: true },
    });
  }

  /** Whether new files can be created on disk. */
  get isDirectoryServed(): boolean {
    return Boolean(this.disk && !this.disk.isOneFile);
  }

  /** Copies `file` to a name with `suffix`. A file in the browser has its copy there too. */
  copyFile(file: WorkFile, suffix: string): WorkFile {
    const copy = {
      name: addSuffix(file.name, suffix),
      text: file.text.peek(),
      settings: file.settings.peek(),
    };
    if (file.backend === this.disk) return this.createFile(copy);
    return this.browser.createFile({ ...copy, name: this.findFreeName(copy.name) });
  }

  findFreeName(name: string): string {
    this.refreshFiles();
    return this.browser.findFreeName(name);
  }

  /** Throws a `UserError` unless a new file can be called `name`. */
  checkNewName(name: string): void {
    if (!isValidName(name)) {
      throw new UserError(
        "a name cannot be empty, be longer than 200 characters, start with a dot or a space, or contain a backslash",
      );
    }
    if (this.findFreeName(name) !== name) throw new UserError(`there already is a file \`${name}\``);
  }

  /** Renames the browser's `file`, and updates the files that refer to it by means of `rewriteReferences`. */
  async renameFile(file: WorkFile, newName: string, rewriteReferences: ReferenceRewriter): Promise<void> {
    const listReferringFiles = () => {
      this.checkNewName(newName);
      this.checkIsListed(file);
      return this.files.peek().flatMap(toReferringFile);
    };
    const oldFiles = listReferringFiles();
    const newFiles = await rewriteReferences(oldFiles, file.name, newName);
    if (JSON.stringify(listReferringFiles()) !== JSON.stringify(oldFiles)) {
      throw new UserError("a file has changed in the meantime; try again");
    }
    batch(() => {
      for (const { name, text, memory, set } of newFiles) {
        const referringFile = name === newName ? file : this.findFile(name);
        const settings = referringFile?.settings.peek();
        referringFile?.editText(text);
        if (settings?.memory !== memory || settings.set !== set)
          referringFile?.updateSettings({ memory, set });
      }
      const machine = file.machine.peek();
      if (machine && !findMachineForFile(newName) && !isDataFile(newName))
        file.updateSettings({ machine: machine.name });
      this.browser.renameFile(file, newName);
    });
  }

  /** Returns whether `file` exists only in the browser. Nothing on disk is ever deleted. */
  canDelete(file: WorkFile): boolean {
    return file.backend === this.disk ? this.disk.isRejected(file) : file.backend === this.browser;
  }

  deleteFile(file: WorkFile): void {
    this.checkIsUnchanged(file);
    if (file.backend === this.disk) this.disk.deleteFile(file);
    else this.browser.deleteFile(file);
    // The storage may now have room for a write that has failed.
    this.refreshFiles();
  }

  resolveConflict(file: WorkFile, choice: ConflictChoice): void {
    this.checkIsUnchanged(file);
    if (!file.conflict.peek()) return;
    if (choice === "mine") {
      this.disk?.overwriteDiskVersion(file);
      return;
    }
    if (choice === "both") {
      const copy = this.copyFile(file, "(mine)");
      this.openFile(copy);
      this.notice.value = { text: `Your version of \`${file.name}\` is now \`${copy.name}\`.` };
    }
    this.disk?.acceptDiskVersion(file);
  }

  private checkIsListed(file: WorkFile): void {
    if (this.findFile(file.name) !== file) {
      throw new UserError(`\`${file.name}\` has been renamed or deleted in another tab`);
    }
  }

  /** Throws a `UserError` if the user has made a choice about a text that another tab has since replaced. */
  private checkIsUnchanged(file: WorkFile): void {
    const displayedText = file.text.peek();
    this.refreshFiles();
    this.checkIsListed(file);
    if (file.text.peek() !== displayedText) {
      throw new UserError(`\`${file.name}\` has just been changed in another tab`);
    }
  }
}

/** Returns `file` in a list of one if it is a program or a grading spec, and otherwise an empty list. */
function toReferringFile(file: WorkFile): ReferringFile[] {
  const machine = file.machine.peek()?.name ?? null;
  const text = file.text.peek();
  if (isBinary(text) || !(machine || /\.toml$/i.test(file.name))) return [];
  const { memory, set } = file.settings.peek();
  return [{ name: file.name, machine, text, memory, set }];
}

export const workspace = new Workspace(localStore);
