// Files that are stored in the browser, and the settings of all files. Every edit is stored at once.
import * as z from "valibot";
import { type NewFile, type SaveState, type StorageBackend, WorkFile } from "./file";
import type { FileList } from "./file-list";
import { addSuffix, findAvailableName } from "./names";
import { SharedRecords } from "./records";
import { omitDefaults, readSettings } from "./settings";
import { type JsonStore, NamespacedStorage } from "./storage";

export class BrowserBackend implements StorageBackend {
  readonly kind = "browser";
  private readonly texts: SharedRecords<string>;
  private readonly settings: NamespacedStorage;

  constructor(
    private readonly fileList: FileList,
    store: JsonStore,
    scope: string,
  ) {
    this.texts = new SharedRecords(new NamespacedStorage(`${scope}/text`, store), z.string(), (name, text) =>
      this.preserveText(name, text),
    );
    this.settings = new NamespacedStorage(`${scope}/settings`, store);
  }

  /** Loads all that other tabs have stored, and repeats the writes that have failed. */
  refreshFiles(): void {
    this.texts.retryPendingWrites();
    const listedNames = this.fileList.files.peek().map(({ name }) => name);
    for (const name of new Set([...listedNames, ...this.texts.storage.names()])) {
      this.loadText(name);
      this.loadSettings(name);
    }
  }

  /** Loads the value that another tab has stored under the storage key `key`. */
  handleStorageChange(key: string): void {
    const textName = this.texts.storage.parseKey(key);
    if (textName !== undefined) this.loadText(textName);
    const settingsName = this.settings.parseKey(key);
    if (settingsName !== undefined) this.loadSettings(settingsName);
  }

  getSaveState({ name }: WorkFile): SaveState {
    return this.texts.storage.hasFailed(name) ? "unsaved" : "saved-in-browser";
  }

  getStoredSettings(name: string): unknown {
    return this.settings.get(name);
  }

  saveText({ name, text }: WorkFile): void {
    this.texts.writeRecord(name, text.peek());
  }

  saveSettings(file: WorkFile): void {
    // An open dialog may still hold a deleted file, whose name a newer file has taken.
    if (this.fileList.findFile(file.name) !== file) return;
    this.settings.set(file.name, omitDefaults(file.settings.peek()));
  }

  createFile({ name, text, settings }: NewFile): WorkFile {
    const file = this.fileList.registerFile(new WorkFile(name, this, text, settings));
    this.saveSettings(file);
    this.saveText(file);
    return file;
  }

  deleteFile(file: WorkFile): void {
    this.removeRecords(file.name);
    this.fileList.unregisterFile(file);
  }

  renameFile(file: WorkFile, name: string): void {
    // The old records are removed first, because the storage may not have room for both.
    this.removeRecords(file.name);
    const renamed = this.createFile({ name, text: file.text.peek(), settings: file.settings.peek() });
    this.fileList.unregisterFile(file, renamed);
  }

  /** Renames the browser's file `name`, if there is one, because a file on disk has that name. */
  releaseName(name: string): void {
    this.loadText(name);
    const file = this.fileList.findFile(name);
    if (file?.backend === this) this.renameFile(file, this.announceRename(name));
  }

  /** Stores `text`, which another tab wrote to the file `name` concurrently, as a file of its own. */
  preserveText(name: string, text: string): void {
    const copy = this.createFile({ name: this.findFreeName(addSuffix(name, "(other tab)")), text });
    this.fileList.notice.value = {
      text: `Another tab has changed \`${name}\` at the same time. Its version is in \`${copy.name}\`.`,
    };
  }

  findFreeName(name: string): string {
    return findAvailableName(
      name,
      (candidate) => !this.fileList.findFile(candidate) && !this.texts.hasRecord(candidate),
    );
  }

  private announceRename(name: string): string {
    const newName = this.findFreeName(name);
    this.fileList.notice.value = {
      text: `There is a file \`${name}\` on disk, so the one in the browser is now \`${newName}\`.`,
    };
    return newName;
  }

  private removeRecords(name: string): void {
    this.texts.removeRecord(name);
    this.settings.set(name);
  }

  private loadText(name: string): void {
    const file = this.fileList.findFile(name);
    const text = this.texts.readRecord(name);
    if (text === undefined) {
      if (file?.backend === this) this.fileList.unregisterFile(file);
    } else if (!file) {
      this.fileList.registerFile(new WorkFile(name, this, text, this.getStoredSettings(name)));
    } else if (file.backend === this) {
      file.receiveText(text);
    } else {
      // Another tab has created the file before it saw the one on disk.
      this.texts.removeRecord(name);
      this.createFile({ name: this.announceRename(name), text, settings: this.getStoredSettings(name) });
    }
  }

  private loadSettings(name: string): void {
    const file = this.fileList.findFile(name);
    if (!file) return;
    if (this.settings.hasFailed(name)) {
      this.saveSettings(file);
      return;
    }
    const settings = readSettings(this.getStoredSettings(name));
    if (JSON.stringify(settings) !== JSON.stringify(file.settings.peek())) file.settings.value = settings;
  }
}
