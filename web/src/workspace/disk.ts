// The files that `tickwork serve` was given.
//
// An edit is first stored in the browser as a draft, which all tabs share and follow. `synchronizeFiles` then
// writes the draft to disk, provided that the disk still has the version that the draft is based on.
import { signal } from "@preact/signals";
import * as z from "valibot";
import { UserError } from "../runtime/lazy-worker";
import type { BrowserBackend } from "./browser";
import { type NewFile, type SaveState, type StorageBackend, WorkFile } from "./file";
import type { FileList } from "./file-list";
import { SharedRecords } from "./records";
import { readSettings } from "./settings";
import { type JsonStore, NamespacedStorage } from "./storage";
import { type DiskFile, type DiskTransport, RequestError } from "./transport";

/**
 * A tab leaves another tab's draft alone until it has been unchanged for this many synchronizations. Local
 * storage has no transactions, so updating a draft while another tab edits it could lose a keystroke.
 */
export const TAKEOVER_SYNC_COUNT = 3;

/** An edit that has not reached the disk, and the version that it is based on. A new file has no version. */
const DRAFT = z.object({ text: z.string(), version: z.optional(z.string()) });

/** What this tab knows about one file on disk. */
class FileState {
  /** The version that the file's text is based on. */
  baseVersion?: string;
  readonly draftText = signal<string>();
  /** The latest content that was read or written. It is undefined if the file is missing. */
  readonly diskFile = signal<DiskFile>();
  readonly writeError = signal<RequestError>();
  /** An earlier text of the draft that may have reached the disk. Finding it there is no conflict. */
  unconfirmedText?: string;
  /** Whether the file must be read again, even if its stamp is unchanged. */
  isStale = true;
  /** Counts the changes by other tabs, which invalidate a read that is in progress. */
  foreignChangeCount = 0;
  syncsUntilTakeover = 0;
  convertsToUtf8 = false;

  constructor(readonly file: WorkFile) {}
}

export class DiskBackend implements StorageBackend {
  readonly kind = "disk";
  /** The name of the served directory or file. It is empty until the server has responded. */
  readonly directoryName = signal("");
  readonly connectionError = signal("");
  /** Increases whenever this tab has something new to write. */
  readonly editCount = signal(0);
  private readonly drafts: SharedRecords<z.InferOutput<typeof DRAFT>>;
  private readonly states = new Map<string, FileState>();
  private readonly stamps = new Map<string, string | undefined>();

  constructor(
    private readonly fileList: FileList,
    store: JsonStore,
    scope: string,
    private readonly browser: BrowserBackend,
    private readonly transport: DiskTransport,
    readonly isOneFile: boolean,
  ) {
    this.drafts = new SharedRecords(new NamespacedStorage(`${scope}/draft`, store), DRAFT, (name, text) =>
      browser.preserveText(name, text),
    );
  }

  /** Loads the drafts that earlier pages have left, and then the files on disk. */
  loadFiles(): Promise<void> {
    this.refreshFiles();
    for (const state of this.states.values()) state.syncsUntilTakeover = 0;
    return this.synchronizeFiles();
  }

  /** Loads all drafts that other tabs have stored, and repeats the writes that have failed. */
  refreshFiles(): void {
    this.drafts.retryPendingWrites();
    for (const name of new Set([...this.states.keys(), ...this.drafts.storage.names()])) this.loadDraft(name);
  }

  /** Loads the draft that another tab has stored under the storage key `key`. */
  handleStorageChange(key: string): void {
    const name = this.drafts.storage.parseKey(key);
    if (name !== undefined) this.loadDraft(name);
  }

  /** Reads the changes on disk and writes the drafts. Calls must not overlap. */
  async synchronizeFiles(): Promise<void> {
    try {
      const listing = await this.transport.listFiles();
      this.directoryName.value = listing.name;
      const stamps = new Map(Object.entries(listing.stamps));
      for (const name of new Set([...this.states.keys(), ...stamps.keys()])) {
        await this.synchronizeFile(name, stamps.get(name));
      }
      this.connectionError.value = "";
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.connectionError.value = error.message;
    }
  }

  getSaveState(file: WorkFile): SaveState {
    const { draftText, diskFile, writeError } = this.getState(file);
    if (file.conflict.value) return "conflict";
    if (draftText.value === undefined) {
      return diskFile.value?.text === file.text.value ? "saved-on-disk" : "unconfirmed";
    }
    if (!this.connectionError.value && !writeError.value) return "saving";
    return this.drafts.storage.hasFailed(file.name) ? "unsaved" : "draft";
  }

  getWriteError(file: WorkFile): RequestError | undefined {
    return this.states.get(file.name)?.writeError.value;
  }

  /** Returns whether the server has refused to create `file`, so that only its draft exists. */
  isRejected(file: WorkFile): boolean {
    return this.getWriteError(file) !== undefined && this.getState(file).baseVersion === undefined;
  }

  saveText(file: WorkFile): void {
    const state = this.getState(file);
    state.syncsUntilTakeover = 0;
    this.writeDraft(state);
    this.editCount.value = this.editCount.peek() + 1;
  }

  saveSettings(file: WorkFile): void {
    this.browser.saveSettings(file);
  }

  createFile({ name, text, settings }: NewFile): WorkFile {
    const { file } = this.addState(name, text);
    file.updateSettings(readSettings(settings));
    this.saveText(file);
    return file;
  }

  /** Discards the draft of `file` and removes it from the list. Nothing on disk is deleted. */
  deleteFile(file: WorkFile): void {
    this.drafts.removeRecord(file.name);
    this.states.delete(file.name);
    this.stamps.delete(file.name);
    this.fileList.unregisterFile(file);
  }

  convertToUtf8(file: WorkFile): void {
    this.getState(file).convertsToUtf8 = true;
    this.saveText(file);
  }

  /** Resolves the conflict of `file` by writing the page's text over the version that the conflict shows. */
  overwriteDiskVersion(file: WorkFile): void {
    const state = this.getState(file);
    this.setBaseVersion(state, state.diskFile.peek()?.version);
    this.saveText(file);
  }

  /** Resolves the conflict of `file` by discarding the page's text. */
  acceptDiskVersion(file: WorkFile): void {
    const state = this.getState(file);
    const diskFile = state.diskFile.peek();
    if (diskFile) this.adoptDiskFile(state, diskFile);
    else this.deleteFile(file);
  }

  private getState(file: WorkFile): FileState {
    const state = this.states.get(file.name);
    if (state?.file !== file) throw new UserError(`\`${file.name}\` is no longer in the workspace`);
    return state;
  }

  private addState(name: string, text: string): FileState {
    this.browser.releaseName(name);
    const state = new FileState(new WorkFile(name, this, text, this.browser.getStoredSettings(name)));
    this.states.set(name, state);
    this.fileList.registerFile(state.file);
    return state;
  }

  private writeDraft(state: FileState): void {
    const text = state.file.text.peek();
    state.draftText.value = text;
    this.drafts.writeRecord(state.file.name, { text, version: state.baseVersion });
  }

  /** Applies what another tab has done to the draft of `name`, and returns the file's state. */
  private loadDraft(name: string): FileState | undefined {
    const draft = this.drafts.readRecord(name);
    const state = this.states.get(name) ?? (draft && this.addState(name, draft.text));
    if (!state) return undefined;
    const previousText = state.draftText.peek();
    if (draft?.text === previousText && (!draft || draft.version === state.baseVersion)) return state;

    state.foreignChangeCount++;
    state.isStale = true;
    state.draftText.value = draft?.text;
    state.syncsUntilTakeover = draft && draft.text !== previousText ? TAKEOVER_SYNC_COUNT : 0;
    if (draft) {
      if (draft.version !== state.baseVersion) this.setBaseVersion(state, draft.version);
      state.file.receiveText(draft.text);
    } else {
      // The other tab has saved or discarded the draft. The next read tells which.
      state.unconfirmedText = previousText;
      state.file.conflict.value = undefined;
    }
    return state;
  }

  private setBaseVersion(state: FileState, version: string | undefined): void {
    state.baseVersion = version;
    state.unconfirmedText = undefined;
    state.writeError.value = undefined;
    state.file.conflict.value = undefined;
  }

  private adoptDiskFile(state: FileState, diskFile: DiskFile): void {
    this.drafts.removeRecord(state.file.name);
    state.draftText.value = undefined;
    state.convertsToUtf8 = false;
    this.setBaseVersion(state, diskFile.version);
    state.file.receiveText(diskFile.text);
  }

  private async synchronizeFile(name: string, stamp: string | undefined): Promise<void> {
    const state = this.loadDraft(name);
    if (state && state.syncsUntilTakeover > 0) {
      state.syncsUntilTakeover--;
      return;
    }
    // A file may be created and deleted between two listings, and then it has a stamp in neither.
    const isDeleted = stamp === undefined && state?.diskFile.peek() !== undefined;
    if (isDeleted || state?.isStale || stamp !== this.stamps.get(name)) {
      if (!(await this.downloadFile(name))) return;
      this.stamps.set(name, stamp);
    }
    await this.uploadDraft(name);
  }

  /** Reads `name` from disk, and returns false if the result was outdated on arrival. */
  private async downloadFile(name: string): Promise<boolean> {
    const initialState = this.states.get(name);
    const initialChangeCount = initialState?.foreignChangeCount;
    const diskFile = await this.transport.readFile(name).catch((error) => {
      if (error.kind !== "missing") throw error;
      return undefined;
    });
    const state = this.loadDraft(name);
    if (state !== initialState || state?.foreignChangeCount !== initialChangeCount) return false;
    if (state) this.reconcileFile(state, diskFile);
    else if (diskFile) this.reconcileFile(this.addState(name, diskFile.text), diskFile);
    return true;
  }

  /** Brings `state` into line with `diskFile`, or reports a conflict if both have changed. */
  private reconcileFile(state: FileState, diskFile: DiskFile | undefined): void {
    const { file } = state;
    const draftText = state.draftText.peek();
    const previous = state.diskFile.peek();
    const isUndone = previous?.version === state.baseVersion && previous?.text === draftText;
    const isModified = draftText !== undefined && !isUndone;
    state.diskFile.value = diskFile;
    state.isStale = false;

    if (diskFile && (draftText === undefined || draftText === diskFile.text)) {
      this.adoptDiskFile(state, diskFile);
    } else if (diskFile && diskFile.text === state.unconfirmedText) {
      this.setBaseVersion(state, diskFile.version);
      this.writeDraft(state);
    } else if (draftText !== undefined && diskFile?.version === state.baseVersion) {
      file.conflict.value = undefined;
    } else if (diskFile && !isModified) {
      this.adoptDiskFile(state, diskFile);
    } else if (!isModified && !this.fileList.tabs.peek().includes(file)) {
      this.deleteFile(file);
    } else {
      file.conflict.value = { diskText: diskFile?.text };
    }
  }

  private async uploadDraft(name: string): Promise<void> {
    const state = this.states.get(name);
    const text = state?.draftText.peek();
    if (!state || text === undefined || state.file.conflict.peek()) return;
    const { baseVersion, convertsToUtf8 } = state;
    const isCurrent = () =>
      this.loadDraft(name) === state &&
      state.baseVersion === baseVersion &&
      state.draftText.peek() !== undefined;
    state.unconfirmedText = text;
    state.isStale = true;
    try {
      const version = await this.transport.writeFile(name, text, { version: baseVersion, convertsToUtf8 });
      if (!isCurrent()) return;
      state.unconfirmedText = text;
      this.reconcileFile(state, { text, version });
    } catch (error) {
      if (!(error instanceof RequestError) || error.kind === "connection") throw error;
      if (error.kind === "changed") await this.downloadFile(name);
      if (isCurrent() && !state.file.conflict.peek()) state.writeError.value = error;
    }
  }
}
