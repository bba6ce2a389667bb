// Random interleavings of two tabs, an outside editor, a full storage and server restarts.
//
// Every edit appends a unique line. A line may disappear only if the user discards a text that shows it.
import "./build-constants";
import assert from "node:assert/strict";
import { expect, test } from "@playwright/test";
import { UserError } from "../../src/runtime/lazy-worker";
import type { WorkFile } from "../../src/workspace/file";
import { Simulation, type Tab } from "./simulation";

const SEED_COUNT = Number(process.env.TICKWORK_RANDOM_PROGRAMS ?? 150);
const STEP_COUNT = 200;
const NAMES = ["a.rm", "b.rm"];

const findLines = (...texts: (string | undefined)[]) => new Set(texts.join().match(/<\d+>/g));

class StateMachine {
  readonly simulation: Simulation;
  readonly log: string[] = [];
  readonly requiredLines = new Set<string>();
  private lineCount = 0;
  /** Each text that a file on disk, or a value in the storage, has had after some step. */
  private readonly persistedTexts = { disk: new Set<string>(), storage: new Set<string>() };
  /** The file of a Rename dialog that was left open. */
  private readonly renameTargets = new Map<Tab, WorkFile>();

  constructor(
    private seed: number,
    isServed: boolean,
  ) {
    this.simulation = new Simulation(isServed);
  }

  async runSteps(): Promise<void> {
    const { simulation } = this;
    if (simulation.isServed) simulation.disk.set("a.rm", this.createLine());
    await simulation.openTab();
    await simulation.openTab();
    this.checkInvariants();
    for (let step = 0; step < STEP_COUNT; step++) {
      const tabIndex = this.pickItem([0, 0, 1]) ?? 0;
      const actions = Object.entries(this.listActions([...simulation.tabs][tabIndex] as Tab));
      const [name, [, action]] = this.pickItem(actions.flatMap((entry) => Array(entry[1][0]).fill(entry)));
      this.log.push(`tab ${tabIndex}: ${name}`);
      try {
        await action();
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
      this.checkInvariants();
    }
    await this.checkConvergence();
  }

  /** Returns each action with its relative frequency. */
  private listActions(tab: Tab): Record<string, [number, () => unknown]> {
    const { simulation } = this;
    const { workspace } = tab;
    const name = this.pickItem(NAMES) as string;
    const file = workspace.findFile(name) ?? this.pickItem(workspace.files.value);
    const diskWeight = simulation.isServed ? 1 : 0;
    return {
      [`type in ${file?.name}`]: [14, () => file && this.appendLine(tab, file)],
      "deliver one event": [6, () => tab.deliverEvents(1)],
      "deliver all events": [8, () => tab.deliverEvents()],
      "advance the synchronization": [40 * diskWeight, () => tab.advanceSync()],
      synchronize: [6 * diskWeight, () => tab.completeSync()],
      "time out": [3 * diskWeight, () => tab.timeOutRequest()],
      "stop the server": [diskWeight, () => (simulation.isServerRunning = false)],
      "start the server": [3 * diskWeight, () => (simulation.isServerRunning = true)],
      "fill the storage": [1, () => (simulation.isStorageFull = true)],
      "free the storage": [4, () => (simulation.isStorageFull = false)],
      [`edit ${name} outside`]: [
        2 * diskWeight,
        () => simulation.disk.set(name, (simulation.disk.get(name) ?? "") + this.createLine()),
      ],
      [`delete ${name} outside`]: [diskWeight, () => this.deleteFromDisk(name)],
      [`toggle read-only ${name}`]: [
        diskWeight,
        () => simulation.readOnlyNames.delete(name) || simulation.readOnlyNames.add(name),
      ],
      "resolve a conflict": [5 * diskWeight, () => this.resolveConflict(tab)],
      [`create ${name}`]: [1, () => workspace.createFile({ name, text: this.createLine() })],
      [`import ${name}`]: [1, () => workspace.importFiles([{ name, text: this.createLine() }])],
      [`close ${file?.name}`]: [1, () => file && workspace.closeFile(file)],
      [`delete ${file?.name}`]: [2, () => file && this.deleteFile(tab, file)],
      [`open Rename for ${file?.name}`]: [2, () => file && this.renameTargets.set(tab, file)],
      [`rename to ${name}`]: [2, () => this.confirmRename(tab, name)],
      reload: [2, () => this.reloadTab(tab)],
    };
  }

  private appendLine(tab: Tab, file: WorkFile): void {
    tab.workspace.openFile(file);
    file.editText(file.text.value + this.createLine());
  }

  private deleteFromDisk(name: string): void {
    this.discardLines(findLines(this.simulation.disk.get(name)));
    this.simulation.disk.delete(name);
  }

  private deleteFile({ workspace }: Tab, file: WorkFile): void {
    if (!workspace.canDelete(file)) return;
    const displayedLines = findLines(file.text.value);
    workspace.deleteFile(file);
    this.discardLines(displayedLines);
  }

  private async confirmRename(tab: Tab, name: string): Promise<void> {
    const file = this.renameTargets.get(tab);
    if (file?.backend.kind === "browser") await tab.workspace.renameFile(file, name, async () => []);
  }

  private resolveConflict({ workspace }: Tab): void {
    const file = this.pickItem(workspace.files.value.filter(({ conflict }) => conflict.value));
    if (!file) return;
    const choice = this.pickItem(["mine", "disk", "both"] as const) ?? "both";
    const mine = findLines(file.text.value);
    const theirs = findLines(file.conflict.value?.diskText);
    this.log.push(`  ${file.name}: ${choice}`);
    workspace.resolveConflict(file, choice);
    if (choice === "mine") this.discardLines([...theirs].filter((line) => !mine.has(line)));
    if (choice === "disk") this.discardLines([...mine].filter((line) => !theirs.has(line)));
  }

  /** The browser asks before it closes a page with unsaved work, so losing that work is a choice. */
  private async reloadTab(tab: Tab): Promise<void> {
    this.simulation.tabs.delete(tab);
    if (tab.workspace.store.hasUnsavedWork.value) {
      const { disk, storage } = this.simulation;
      const storedLines = findLines(...disk.values(), ...storage.values());
      const displayedLines = findLines(...Object.values(tab.getTexts()));
      this.discardLines([...displayedLines].filter((line) => !storedLines.has(line)));
    }
    await this.simulation.openTab();
  }

  /** Returns the lines on disk, in the storage, or in a tab that warns of unsaved work. */
  private findSurvivingLines(): Set<string> {
    const { disk, storage, tabs } = this.simulation;
    const warningTabs = [...tabs].filter((tab) => tab.workspace.store.hasUnsavedWork.value);
    const unsavedTexts = warningTabs.flatMap((tab) => Object.values(tab.getTexts()));
    return findLines(...disk.values(), ...storage.values(), ...unsavedTexts);
  }

  private checkInvariants(): void {
    const survivingLines = this.findSurvivingLines();
    for (const line of this.requiredLines) assert(survivingLines.has(line), `${line} is lost`);

    const { disk, storage, tabs } = this.simulation;
    for (const text of disk.values()) this.persistedTexts.disk.add(text);
    for (const json of storage.values())
      this.persistedTexts.storage.add(JSON.parse(json).text ?? JSON.parse(json));
    for (const { workspace } of tabs) {
      const files = workspace.files.value;
      assert.equal(new Set(files.map(({ name }) => name)).size, files.length, "two files have one name");
      for (const file of files) {
        const state = workspace.getSaveState(file);
        const message = `${file.name} is wrongly shown as ${state}`;
        if (state === "saved-on-disk") assert(this.persistedTexts.disk.has(file.text.value), message);
        if (state === "saved-in-browser" || state === "draft") {
          assert(this.persistedTexts.storage.has(file.text.value), message);
        }
      }
    }
  }

  /** Removes all faults and keeps both sides of each conflict. Every tab must then show every line. */
  private async checkConvergence(): Promise<void> {
    const { simulation } = this;
    simulation.isServerRunning = true;
    simulation.isStorageFull = false;
    simulation.readOnlyNames.clear();
    for (const { workspace } of simulation.tabs) workspace.refreshFiles();
    for (const { workspace } of simulation.tabs) {
      await simulation.runUntilStable();
      for (const file of workspace.files.value)
        if (file.conflict.value) workspace.resolveConflict(file, "both");
    }
    await simulation.runUntilStable();
    const expectedTexts = (await simulation.openTab()).getTexts();
    const displayedLines = findLines(...Object.values(expectedTexts));
    for (const line of this.requiredLines) assert(displayedLines.has(line), `${line} is in no file`);
    for (const [name, text] of simulation.disk) assert.equal(expectedTexts[name], text);
    for (const tab of simulation.tabs) {
      assert.deepEqual(tab.getTexts(), expectedTexts);
      for (const file of tab.workspace.files.value)
        assert.match(String(tab.workspace.getSaveState(file)), /^saved/);
    }
  }

  private createLine(): string {
    const line = `<${++this.lineCount}>`;
    this.requiredLines.add(line);
    return `${line}\n`;
  }

  private discardLines(lines: Iterable<string>): void {
    for (const line of lines) this.requiredLines.delete(line);
  }

  /** Draws from a linear congruential generator. */
  private pickItem<T>(items: readonly T[]): T | undefined {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((this.seed / 2 ** 32) * items.length)];
  }
}

for (const isServed of [true, false]) {
  test(`no typed text is lost ${isServed ? "with" : "without"} a served directory`, async () => {
    let checkedLineCount = 0;
    for (let seed = 1; seed <= SEED_COUNT; seed++) {
      const machine = new StateMachine(seed, isServed);
      await machine.runSteps().catch((error) => {
        throw new Error(`seed ${seed}: ${error.message}\n${machine.log.slice(-40).join("\n")}`, {
          cause: error,
        });
      });
      checkedLineCount += machine.requiredLines.size;
    }
    expect(checkedLineCount).toBeGreaterThan(10 * SEED_COUNT);
  });
}
