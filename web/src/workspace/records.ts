// Records of text that several tabs share. A tab never destroys a text that it has not read.
import * as z from "valibot";
import type { NamespacedStorage } from "./storage";

type TextRecord = string | { text: string };

const getText = (record: TextRecord | undefined) => (typeof record === "object" ? record.text : record);

export class SharedRecords<T extends TextRecord> {
  /** The stored text of each record, as this tab last read or wrote it. */
  private readonly seenTexts = new Map<string, string | undefined>();
  /** The records that the storage has refused. They hide the stored ones. */
  private readonly pendingRecords = new Map<string, T>();

  /** `onOverwrite` receives each text of another tab that a write has replaced, and must preserve it. */
  constructor(
    readonly storage: NamespacedStorage,
    private readonly schema: z.GenericSchema<T>,
    private readonly onOverwrite: (name: string, text: string) => void,
  ) {}

  hasRecord(name: string): boolean {
    return this.pendingRecords.has(name) || this.readStored(name) !== undefined;
  }

  /** Returns the record `name`. The caller must display it, because it now counts as seen. */
  readRecord(name: string): T | undefined {
    if (this.pendingRecords.has(name)) return this.pendingRecords.get(name);
    const record = this.readStored(name);
    this.seenTexts.set(name, getText(record));
    return record;
  }

  writeRecord(name: string, record: T): void {
    const unseenText = this.findUnseenText(name);
    if (!this.storage.set(name, record)) {
      this.pendingRecords.set(name, record);
      return;
    }
    this.pendingRecords.delete(name);
    this.seenTexts.set(name, getText(record));
    if (unseenText !== undefined && unseenText !== getText(record)) this.onOverwrite(name, unseenText);
  }

  /** Removes this tab's record `name`. A text that another tab has stored under that name remains. */
  removeRecord(name: string): void {
    if (this.readStored(name) !== undefined && this.findUnseenText(name) === undefined)
      this.storage.set(name);
    this.storage.clearFailure(name);
    this.pendingRecords.delete(name);
    this.seenTexts.delete(name);
  }

  retryPendingWrites(): void {
    for (const [name, record] of [...this.pendingRecords]) this.writeRecord(name, record);
  }

  private findUnseenText(name: string): string | undefined {
    const text = getText(this.readStored(name));
    return text === this.seenTexts.get(name) ? undefined : text;
  }

  private readStored(name: string): T | undefined {
    const { success, output } = z.safeParse(this.schema, this.storage.get(name));
    return success ? output : undefined;
  }
}
