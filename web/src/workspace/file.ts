// One file of the workspace.
import { batch, computed, signal } from "@preact/signals";
import { findMachineByName, findMachineForFile } from "../machines";
import type { Breakpoint, ProgramDescriptor } from "../runtime/protocol";
import { setFileContent } from "../runtime/python";
import { isBinary } from "./content";
import { resolvePath } from "./names";
import { readSettings, type Settings } from "./settings";

/** Where files are stored. */
export interface StorageBackend {
  readonly kind: "browser" | "disk" | "library";
  saveText(file: WorkFile): void;
  saveSettings(file: WorkFile): void;
}

/** A file that is not in the workspace yet. */
export interface NewFile {
  name: string;
  text: string;
  settings?: unknown;
}

/**
 * Where a file's current text is.
 * - `saving`: it is about to be written to disk.
 * - `draft`: it cannot be written to disk now, and is stored in the browser.
 * - `unconfirmed`: another tab has saved or discarded it, and the disk has not been read since.
 * - `unsaved`: it is only in this page's memory.
 */
export type SaveState =
  "saved-in-browser" | "saved-on-disk" | "saving" | "draft" | "unconfirmed" | "conflict" | "unsaved";

/** The disk has changed under unsaved edits. Without `diskText`, the file there has been deleted. */
export interface Conflict {
  diskText?: string;
}

/** Returns whether `name` is a memory file or a spec. A file with an unknown extension may be a program. */
export const isDataFile = (name: string) => /\.(json|mem|toml|strings)$/i.test(name);

export class WorkFile {
  /** A binary file's bytes are encoded as `content.ts` describes. */
  readonly text = signal("");
  readonly settings = signal(readSettings());
  readonly conflict = signal<Conflict>();
  readonly isBinary = computed(() => isBinary(this.text.value));
  /** The name of the machine that Python has detected in the text, if several machines share the extension. */
  readonly detectedMachine = signal<string>();
  /** Resolves when `detectedMachine` is up to date. */
  pendingDetection?: Promise<unknown>;
  /** Whether the first detection is pending. Analyzing a large file as the default machine would waste seconds. */
  readonly isAwaitingDetection = signal(false);
  readonly machine = computed(
    () =>
      findMachineByName(this.settings.value.machine || this.detectedMachine.value) ??
      findMachineForFile(this.name),
  );
  /** The full name of the program's memory file, or the empty string. */
  readonly memoryName = computed(
    () => this.settings.value.memory && resolvePath(this.name, this.settings.value.memory),
  );

  /** Serialized, so that `descriptor` remains the same object when other settings change. */
  private readonly assemblerOptions = computed(() => {
    const { dialect, rules, quirks } = this.settings.value;
    return JSON.stringify({ dialect: dialect || null, rules, quirks });
  });
  readonly descriptor = computed<ProgramDescriptor | undefined>(
    () =>
      this.machine.value && {
        name: this.name,
        machine: this.machine.value.name,
        assemblerOptions: JSON.parse(this.assemblerOptions.value),
      },
  );

  constructor(
    readonly name: string,
    readonly backend: StorageBackend,
    text: string,
    settings?: unknown,
  ) {
    this.settings.value = readSettings(settings);
    this.receiveText(text);
  }

  get isData(): boolean {
    return isDataFile(this.name);
  }

  /** Sets `text`, and saves it. */
  editText(text: string): void {
    if (text === this.text.peek()) return;
    batch(() => {
      this.receiveText(text);
      this.backend.saveText(this);
    });
  }

  /** Sets `text`, which comes from the backend and so needs no saving. */
  receiveText(text: string): void {
    batch(() => {
      if (this.backend.kind !== "library") setFileContent(this.name, text);
      this.text.value = text;
    });
  }

  updateSettings(settings: Partial<Settings>): void {
    this.settings.value = { ...this.settings.peek(), ...settings };
    this.backend.saveSettings(this);
  }

  /** If `machine` is empty, the file's extension or content determines the machine. */
  chooseMachine(machine: string): void {
    this.updateSettings({ machine, dialect: "", rules: {}, quirks: [] });
  }

  /** Sets the breakpoint on `line`. Without `options`, it removes the breakpoint. */
  setBreakpoint(line: number, options?: Omit<Breakpoint, "line">): void {
    const breakpoints = this.settings.peek().breakpoints.filter((breakpoint) => breakpoint.line !== line);
    if (options) breakpoints.push({ ...options, line });
    this.updateSettings({ breakpoints: breakpoints.sort((a, b) => a.line - b.line) });
  }

  toggleBreakpoint(line: number): void {
    this.setBreakpoint(line, this.findBreakpoint(line) ? undefined : { condition: "" });
  }

  findBreakpoint(line: number): Breakpoint | undefined {
    return this.settings.peek().breakpoints.find((breakpoint) => breakpoint.line === line);
  }
}
