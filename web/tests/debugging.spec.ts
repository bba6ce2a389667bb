import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { DOUBLING_PROGRAMS } from "./programs";
import { startServeCommand } from "./servers";
import { expect, test, Workbench } from "./workbench";

const DOUBLING_PROGRAM = {
  name: "double.ourMIPS",
  text: DOUBLING_PROGRAMS[0]?.text as string,
  settings: { input: "21" },
};
const INFINITE_LOOP_PROGRAM = {
  name: "endless.ourMIPS",
  text: "addi zero t0 0\nagain: sysout t0\naddi t0 t0 1\njmp again\n",
};

test("a value can be watched, traced to its last write, and assigned", async ({ workbench }) => {
  await workbench.openFiles(DOUBLING_PROGRAM);
  for (let step = 0; step < 5; step++) await workbench.clickButton("Step");
  await workbench.getValue("t1").click();
  await workbench.clickButton("Why? Go to where it was written");
  await expect(workbench.currentLine).toHaveText("again: addi t1 t1 2");
  await workbench.getValue("t0").click();
  await workbench.clickButton("Pause when it changes");
  await workbench.submitField("New value", "2 * 2");
  await workbench.expectValue("t0", "4");
  await workbench.clickButton("Continue");
  await expect(workbench.output).toContainText("t0 goes from 4 to 3");
  await workbench.getField("Base").selectOption("Binary");
  await workbench.expectValue("t0", "0b11");
  await (await workbench.showPane("Breakpoints")).getByRole("button", { name: "Stop watching t0" }).click();
  await workbench.clickButton("Continue");
  await expect(workbench.output.locator(".output")).toHaveText("8");
});

test("stepping over and out of macros, and into a library", async ({ workbench, page }) => {
  await workbench.openFiles({
    name: "p.ourMIPS",
    text: "macro two r\naddi zero r 1\nadd r r r\nendmacro\ntwo t0\ntwo t1\nsysterm\n",
  });
  await workbench.clickButton("Step over");
  await expect(page.locator(".line-calling")).toHaveText("two t1");
  await workbench.clickButton("Step");
  await expect(workbench.currentLine).toHaveText("add r r r");
  await workbench.clickButton("Step out");
  await workbench.expectValue("t1", "2");

  await workbench.openExample("Sum");
  await workbench.clickButton("Step");
  await expect(workbench.editor).toHaveAccessibleName(/standard\.nip/);
  await expect(workbench.currentLine).toBeVisible();
  await expect(page.getByRole("heading", { name: "Called from" })).toBeVisible();
});

test("a fault and a sanitizer report pause on their lines", async ({ workbench }) => {
  await workbench.openFiles({
    name: "p.ourMIPS",
    text: "addi zero t0 1\nadd t0 t5 t1\nsysout t1\nsysterm\n",
  });
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("never written");
  await expect(workbench.currentLine).toHaveText("sysout t1");
  await workbench.clickButton("Continue");
  await workbench.expectStatus("Halted");

  await workbench.openFiles({ name: "p.asm", text: "main:\npush 0\npush 0\ndiv\nret\n" });
  await workbench.clickButton("Run");
  await workbench.expectStatus("Fault");
  await expect(workbench.currentLine).toHaveText("div");
});

test("invalid input is prompted for again, and an invalid condition is reported", async ({ workbench }) => {
  await workbench.openFiles({
    ...DOUBLING_PROGRAM,
    settings: { breakpoints: [{ line: 4, condition: "t99 > 1" }] },
  });
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "seven");
  await expect(workbench.output).toContainText("is not an integer; try again");
  await workbench.submitField("Input", "7");
  await expect(workbench.output.locator(".output")).toHaveText("14");
  await expect(workbench.output).toContainText("the breakpoint on line 4 is ignored");
});

test("the timeline is dragged across a billion steps", async ({ workbench, page }) => {
  const text =
    "sysin t0\naddi zero t1 1\nagain: roli t1 t1 3\nxor t1 t0 t1\nsubi t0 t0 1\nbgt t0 zero again\nsysterm\n";
  await workbench.openFiles({ name: "long.ourMIPS", text, settings: { input: "250000000" } });
  await workbench.clickButton("Run");
  await expect(workbench.step).toHaveText("Step 1,000,000,003");
  const { x, y, width, height } = (await workbench.getField("Timeline").boundingBox()) as DOMRect;
  await page.mouse.move(x + width - 8, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 10, y + height / 2, { steps: 30 });
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 30 });
  await page.mouse.up();
  await expect(workbench.step).toHaveText(/^Step (49|50)\d,\d{3},\d{3} of 1,000,000,003$/);
  await workbench.step.click();
  await page.getByRole("textbox", { name: "Step" }).fill("4 * 10^8 + 2");
  await workbench.clickButton("Go");
  await workbench.expectValue("t0", "150000000");
});

test("an animated run stops at a breakpoint, and the heat map shows step counts", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles({
    ...DOUBLING_PROGRAM,
    settings: { input: "5", breakpoints: [{ line: 6, condition: "" }] },
  });
  await workbench.getField("Steps per second").selectOption("30/s");
  await workbench.clickButton("Animate");
  await expect(workbench.output).toContainText("breakpoint");
  await expect(workbench.step).toHaveText("Step 17");
  await expect(page.locator(".node.current")).toContainText("sysout t1");
  await workbench.clickButton("Heat");
  await expect(page.locator(".step-count")).toHaveText(["1", "1", "5", "5", "5", "0", "0"]);
  await expect(page.locator(".node.unreached")).toHaveCount(1);
  await expect(workbench.step).toHaveText("Step 17");
});

test("an edit ends the run, and breakpoints stay with their lines", async ({ workbench }) => {
  await workbench.openFiles({
    ...DOUBLING_PROGRAM,
    settings: { input: "21", breakpoints: [{ line: 4, condition: "" }] },
  });
  await workbench.clickButton("Run");
  await expect(workbench.currentLine).toHaveText("subi t0 t0 1");
  await workbench.editor.press("Control+Home");
  await workbench.insertText("# Doubles.\n\n");
  await workbench.expectStatus("Edited");
  await workbench.clickButton("Run");
  await expect(workbench.currentLine).toHaveText("subi t0 t0 1");
});

/** Returns the heap size of `page` plus that of its Python worker, after a garbage collection. */
async function measureMemoryBytes(page: Page) {
  const python = page.workers().find((worker) => worker.url().includes("python"));
  await page.requestGC();
  const { usedSize } = await (await page.context().newCDPSession(page)).send("Runtime.getHeapUsage");
  return usedSize + Number(await python?.evaluate("getHeapBytes()"));
}

test("an infinite output loop can be paused and stopped, and uses bounded memory @chromium-only", async ({
  workbench,
  page,
}) => {
  const getStepCount = async () => Number((await workbench.step.innerText()).replace(/\D/g, ""));
  await workbench.openFiles(INFINITE_LOOP_PROGRAM);
  await workbench.clickButton("Run");
  await expect.poll(getStepCount).toBeGreaterThan(6_000_000);
  const initialBytes = await measureMemoryBytes(page);
  const initialStepCount = await getStepCount();
  await expect.poll(getStepCount, { timeout: 120_000 }).toBeGreaterThan(initialStepCount + 60_000_000);
  // The loop has printed 180 MB by now, while the size of the history is bounded.
  expect((await measureMemoryBytes(page)) - initialBytes).toBeLessThan(60_000_000);

  await workbench.clickButton("Pause");
  await expect(workbench.currentLine).toBeVisible();
  await expect(workbench.output).toContainText("characters are not shown");
  await workbench.clickButton("Continue");
  await workbench.expectStatus("Running");
  await workbench.clickButton("Stop");
  await workbench.expectStatus("Stopped");
  await expect.poll(async () => (await workbench.output.innerText()).length).toBeGreaterThan(45_000);
  await workbench.replaceText('sysout "again"\nsysterm');
  await workbench.clickButton("Run");
  await expect(workbench.output.locator(".output")).toHaveText("again");
});

test("a test case that would take hours can be stopped @cross-browser", async ({ workbench }) => {
  await workbench.openFiles(
    {
      name: "slow.asm",
      text: "push 1\nagain: dup\nmul\npush 3\nadd\nstore 0\npush 1009\nload 0\nmod\njmp again",
    },
    { name: "spec.toml", text: '[[case]]\nmax_steps = "10^12"\nstack = []' },
  );
  await workbench.showPane("Tests");
  await workbench.clickButton("Run the tests");
  await expect(workbench.page.getByLabel("pending")).toBeVisible();
  await workbench.clickButton("Stop the tests");
  await workbench.replaceText("push 7\nint 0");
  await expect(async () => {
    await workbench.clickButton("Run");
    await expect(workbench.output.locator(".output")).toHaveText("7", { timeout: 15_000 });
  }).toPass();
});

/** Returns the text of each line that has a breakpoint, as the Breakpoints pane lists them. */
const getBreakpointLines = (page: Page) => page.locator(".breakpoint-row .entry code");

test("breakpoints follow their lines through moves, deletions and undo", async ({ workbench, page }) => {
  const lines = ["addi zero t0 1", "addi zero t1 2", "addi zero t2 3", "addi zero t3 4", "systerm"];
  const breakpoints = [
    { line: 2, condition: "t0 == 1" },
    { line: 4, condition: "" },
  ];
  await workbench.openFiles({ name: "p.ourMIPS", text: lines.join("\n"), settings: { breakpoints } });
  await workbench.showPane("Breakpoints");
  const original = ["addi zero t1 2", "addi zero t3 4"];
  const edits: [keys: string[], expected: string[]][] = [
    [["Alt+ArrowDown"], original],
    [["ArrowDown", "Alt+ArrowUp"], original],
    [["ArrowDown", "ArrowDown", "Alt+ArrowUp"], original],
    [["ArrowDown", "Control+Shift+K"], ["addi zero t3 4"]],
    [
      ["End", "Delete"],
      ["addi zero t0 1addi zero t1 2", "addi zero t3 4"],
    ],
    [["Control+a", "Delete"], []],
  ];
  for (const [keys, expected] of edits) {
    await workbench.editor.press("Control+Home");
    for (const key of keys) await page.keyboard.press(key);
    await expect(getBreakpointLines(page)).toHaveText(expected);
    for (const [key, texts] of [
      ["Control+z", original],
      ["Control+y", expected],
      ["Control+z", original],
    ] as const) {
      await page.keyboard.press(key);
      await expect(getBreakpointLines(page)).toHaveText(texts);
    }
    await expect(workbench.getField("Condition on line 2")).toHaveValue("t0 == 1");
  }
  // One change that spans the breakpoints, as from a paste over the whole text.
  await workbench.replaceText(["# First.", ...lines, "# Last."].join("\n"));
  await expect(getBreakpointLines(page)).toHaveText(original);
});

test("breakpoints follow their lines through an outside edit", async ({ page }, info) => {
  const directory = info.outputPath("served");
  const path = join(directory, "p.rm");
  mkdirSync(directory);
  writeFileSync(path, "r1+\nr2+\nr3+\nhalt\n");
  await using cleanup = new AsyncDisposableStack();
  const server = await startServeCommand(directory);
  cleanup.defer(async () => void (await server.close()));
  await page.goto(server.address);
  const workbench = new Workbench(page, server.address);
  await workbench.showPane("Breakpoints");
  for (const line of [2, 3]) await workbench.clickLineNumber(line);
  for (const key of ["Control+Home", "ArrowDown", "Control+Shift+K"]) await workbench.editor.press(key);
  await expect.poll(() => readFileSync(path, "utf8")).toBe("r1+\nr3+\nhalt\n");
  writeFileSync(path, "r8+\nr9+\nr1+\nr3+\nr7+\nhalt\n");
  await expect(workbench.getField("Condition on line 4")).toBeVisible();
  await expect(getBreakpointLines(page)).toHaveText(["r3+"]);
  await workbench.editor.press("Control+z");
  await expect(getBreakpointLines(page)).toHaveText(["r2+", "r3+"]);
});

test("a watchpoint on a slot keeps its function in the next run", async ({ workbench }) => {
  const text =
    "function main\nslot x\nadd 1, 1, x\napply f, 0, arg\nend\nfunction f\nslot x\nadd 3, 4, x\nret x\nend\n";
  await workbench.openFiles({ name: "p.nip", text, settings: { breakpoints: [{ line: 8, condition: "" }] } });
  await workbench.clickButton("Run");
  await expect(workbench.page.getByRole("heading", { name: /Called from\s*main\s*line 4/ })).toBeVisible();
  await workbench.getValue("x").click();
  await workbench.clickButton("Pause when it changes");
  await workbench.page.keyboard.press("Escape");
  await workbench.clickLineNumber(8);
  await workbench.clickButton("Stop");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("x goes from bottom to 7");
});

test("a paused run survives a double click, heat and other tabs", async ({ workbench, page }) => {
  await workbench.openFiles({ ...DOUBLING_PROGRAM, settings: { breakpoints: [{ line: 1, condition: "" }] } });
  await page.getByRole("button", { name: "Run", exact: true }).dblclick({ delay: 50 });
  await expect(workbench.output).toContainText("breakpoint");
  await workbench.clickButton("Continue");
  await workbench.expectStatus("Waiting for input");
  await workbench.clickButton("Heat");
  await expect(page.locator(".step-count").first()).toBeVisible();
  await workbench.submitField("Input", "4");
  await workbench.expectStatus("Halted");
  await workbench.clickButton("Step back");
  await workbench.expectStatus("Paused");
  const step = await workbench.step.innerText();
  for (const title of ["Sum", "Towers of Hanoi"]) await workbench.openExample(title);
  await page.getByRole("tab", { name: DOUBLING_PROGRAM.name }).click();
  await expect(workbench.step).toHaveText(step, { useInnerText: true });
  await workbench.clickButton("Continue");
  await expect(workbench.output.locator(".output")).toHaveText("8");
});
