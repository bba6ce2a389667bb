// Single scenarios of the workspace, without a browser.
import "./build-constants";
import { history, undo } from "@codemirror/commands";
import { EditorState, Transaction } from "@codemirror/state";
import { expect, test } from "@playwright/test";
import { computeChanges } from "../../src/editor/changes";
import { ensureExtension } from "../../src/workspace/names";
import { storeOutput } from "../../src/workspace/outputs";
import { Simulation } from "./simulation";

async function openTwoTabs(files: Record<string, string>) {
  const simulation = new Simulation();
  for (const [name, text] of Object.entries(files)) simulation.disk.set(name, text);
  const getDiskTexts = () => Object.fromEntries(simulation.disk);
  return { simulation, getDiskTexts, first: await simulation.openTab(), second: await simulation.openTab() };
}

test("tabs follow each other's drafts while the server is stopped", async () => {
  const { simulation, getDiskTexts, first, second } = await openTwoTabs({ "a.rm": "" });
  simulation.isServerRunning = false;
  first.getFile("a.rm").editText("one");
  second.deliverEvents();
  const file = second.getFile("a.rm");
  file.editText(`${file.text.value} two`);
  expect(second.workspace.getSaveState(file)).toBe("saving");
  await simulation.runUntilStable();
  expect(second.workspace.getSaveState(file)).toBe("draft");
  simulation.tabs.delete(second);
  simulation.isServerRunning = true;
  await simulation.runUntilStable();
  expect(getDiskTexts()).toEqual({ "a.rm": "one two" });
});

test("a write whose response was lost causes no conflict", async () => {
  const { getDiskTexts, first } = await openTwoTabs({ "a.rm": "" });
  first.getFile("a.rm").editText("one");
  while (getDiskTexts()["a.rm"] !== "one") await first.advanceSync();
  await first.timeOutRequest();
  first.getFile("a.rm").editText("one two");
  await first.completeSync();
  expect(getDiskTexts()).toEqual({ "a.rm": "one two" });
});

test("a Rename dialog that was left open spares a newer file of that name", async () => {
  const simulation = new Simulation(false);
  const first = await simulation.openTab();
  const file = first.workspace.createFile({ name: "a.rm", text: "old" });
  const second = await simulation.openTab();
  await second.workspace.renameFile(second.getFile("a.rm"), "b.rm", async () => []);
  first.deliverEvents();
  second.workspace.createFile({ name: "a.rm", text: "new" });
  await expect(first.workspace.renameFile(file, "c.rm", async () => [])).rejects.toThrow("in another tab");
  expect(first.getTexts()).toEqual({ "a.rm": "new", "b.rm": "old" });
});

test.describe("program output", () => {
  async function startProgram(files: Record<string, string>) {
    const setup = await openTwoTabs({ "game.rm": "source", ...files });
    async function writeFile(name: string, content: string, previous: string | null, sources = ["game.rm"]) {
      storeOutput(setup.first.workspace, sources, { name, content, previous });
      await setup.simulation.runUntilStable();
    }
    return { ...setup, writeFile };
  }

  test("replaces earlier output, and backs up a text that the user wrote", async () => {
    const { getDiskTexts, writeFile } = await startProgram({ "count.txt": "0" });
    await writeFile("count.txt", "1", "0");
    await writeFile("count.txt", "2", "1");
    expect(getDiskTexts()).toEqual({ "game.rm": "source", "count.txt": "2", "count (backup).txt": "0" });
  });

  test("goes to one other file if its target is a source", async () => {
    const { first, getDiskTexts, writeFile } = await startProgram({});
    await writeFile("game.rm", "one", "source");
    await writeFile("game.rm", "two", "one");
    expect(getDiskTexts()).toEqual({ "game.rm": "source", "game (program output).rm": "two" });
    expect(first.workspace.notice.value?.text).toContain("may not replace `game.rm`");
  });

  test("does not replace a file that is newer than the run", async () => {
    const { getDiskTexts, writeFile } = await startProgram({ "game.save": "newer" });
    await writeFile("game.save", "mine", "older");
    expect(getDiskTexts()).toMatchObject({ "game.save": "newer", "game (program output).save": "mine" });
  });

  test("of a program from a link stays in the browser, whatever the link's settings say", async () => {
    const { first, getDiskTexts, writeFile } = await startProgram({ "notes.txt": "notes" });
    const sharedFile = { name: "shared.rm", text: "", settings: { isTrusted: true } };
    first.workspace.importFiles([sharedFile], "shared", { isFromLink: true });
    await writeFile("notes.txt", "output", "notes", ["shared.rm"]);
    await writeFile("run.bat", "output", null, ["shared.rm"]);
    await writeFile("included.bat", "output", null, ["game.rm", "shared.rm"]);
    expect(getDiskTexts()).toEqual({ "game.rm": "source", "notes.txt": "notes" });
    expect(first.getTexts()).toMatchObject({ "notes (program output).txt": "output", "run.bat": "output" });
    expect(first.workspace.notice.value?.text).toContain("If you trust `shared.rm`");

    first.getFile("shared.rm").updateSettings({ isTrusted: true });
    await writeFile("run.bat", "output", "output", ["shared.rm"]);
    expect(getDiskTexts()).toMatchObject({ "run.bat": "output" });
  });

  test("of an example reaches the disk", async () => {
    const { first, getDiskTexts, writeFile } = await startProgram({});
    first.workspace.importFiles([{ name: "example.rm", text: "" }]);
    await writeFile("example.save", "output", null, ["example.rm", "/lib/standard.nip"]);
    expect(getDiskTexts()).toEqual({ "game.rm": "source", "example.save": "output" });
  });
});

test("a name keeps or gets an extension", () => {
  const expectedNames = {
    "Aufgabe 1.2": "Aufgabe 1.2.rm",
    "v1.0/main": "v1.0/main.rm",
    "main.": "main.rm",
    "main.RM": "main.RM",
    "data.json": "data.json",
    "": "",
  };
  for (const [name, expected] of Object.entries(expectedNames))
    expect(ensureExtension(name, ".rm")).toBe(expected);
  expect(ensureExtension("b.s", ".s")).toBe("b.s");
});

test("editor changes reproduce the new text, and leave equal lines alone", () => {
  const texts = ["", "\n", "a", "a\n", "a\nb\nc", "x\na\nb\nc\ny\n", "c\nb\na\n", "a\n\n\nc\n", "😀\nb\n"];
  for (const before of texts) {
    for (const after of texts) {
      const result = computeChanges(before, after).reduceRight(
        (text, { from, to, insert }) => text.slice(0, from) + insert + text.slice(to),
        before,
      );
      expect(result).toBe(after);
    }
  }
  expect(computeChanges("a\nb\nc\n", "x\na\nb\nC\n")).toEqual([
    { from: 0, to: 0, insert: "x\n" },
    { from: 4, to: 6, insert: "C\n" },
  ]);
});

test("undo keeps the lines that an outside editor wrote into a pasted block", () => {
  let state = EditorState.create({ doc: "end\n", extensions: history() });
  state = state.update({ changes: { from: 0, insert: "// a\n// b\n// c\n" } }).state;
  state = state.update({
    changes: computeChanges(state.doc.toString(), "// a\n// inserted\n// b\n// changed\nend\n"),
    annotations: Transaction.addToHistory.of(false),
  }).state;
  undo({ state, dispatch: (transaction) => (state = transaction.state) });
  expect(state.doc.toString()).toBe("// inserted\n// changed\nend\n");
});

test("an imported file is reused only if it has the settings of the import", async () => {
  const { workspace } = await new Simulation(false).openTab();
  const importFile = (settings: object, isFromLink = false) =>
    workspace.importFiles([{ name: "a.rm", text: "halt", settings }], "copy", { isFromLink })[0]?.name;
  expect(importFile({ seed: "1" })).toBe("a.rm");
  expect(importFile({})).toBe("a.rm");
  expect(importFile({ seed: "1" }, true)).toBe("a.rm");
  expect(importFile({}, true)).toBe("a 2.rm");
  expect(importFile({ allowFiles: true })).toBe("a 3.rm");
});
