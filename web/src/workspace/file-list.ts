// The files of one page, and which of them are open in editor tabs. Storage backends add and remove them.
import { batch, signal } from "@preact/signals";
import { setFileContent } from "../runtime/python";
import type { WorkFile } from "./file";

export class FileList {
  readonly files = signal<WorkFile[]>([]);
  readonly tabs = signal<WorkFile[]>([]);
  readonly active = signal<WorkFile>();
  /** The latest message about something that the workspace has done without being asked. */
  readonly notice = signal<{ text: string }>();

  /** Also finds a library file, which is in `tabs` only. */
  findFile(name: string | undefined): WorkFile | undefined {
    return [...this.files.peek(), ...this.tabs.peek()].find((file) => file.name === name);
  }

  openFile(file: WorkFile | undefined): void {
    if (!file) return;
    batch(() => {
      if (!this.tabs.peek().includes(file)) this.tabs.value = [...this.tabs.peek(), file];
      this.active.value = file;
    });
  }

  closeFile(file: WorkFile): void {
    const index = this.tabs.peek().indexOf(file);
    const remainingTabs = this.tabs.peek().filter((tab) => tab !== file);
    batch(() => {
      this.tabs.value = remainingTabs;
      if (this.active.peek() === file) this.active.value = remainingTabs[index] ?? remainingTabs.at(-1);
    });
  }

  registerFile(file: WorkFile): WorkFile {
    this.files.value = [...this.files.peek(), file].sort((a, b) =>
      a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1,
    );
    return file;
  }

  /** Removes `file` from the list. If it is open, `replacement` takes over its tab. */
  unregisterFile(file: WorkFile, replacement?: WorkFile): void {
    batch(() => {
      if (replacement) {
        this.tabs.value = this.tabs.peek().map((tab) => (tab === file ? replacement : tab));
        if (this.active.peek() === file) this.active.value = replacement;
      }
      this.closeFile(file);
      this.files.value = this.files.peek().filter((other) => other !== file);
      setFileContent(file.name);
    });
  }
}
