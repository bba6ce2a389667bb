import { readFileSync } from "node:fs";
import { expect, test } from "./workbench";

test("the Memory pane shows words, and edits the memory file", async ({ workbench, page }) => {
  await workbench.openFiles();
  await workbench.openExample("Sort");
  const pane = await workbench.showPane("Memory");
  await workbench.clickButton("Run");
  await workbench.expectValue("0x0101", "-4");
  await workbench.getField("Address").fill("0x100 + 6");
  await expect(pane.locator(".value").first()).toContainText("0x0106 31");

  await workbench.clickButton("Memory file");
  await workbench.getField("Environment").selectOption("empty");
  await workbench.clickButton("Run");
  await workbench.expectStatus("Halted");
  await expect(workbench.output.locator(".output")).toHaveCount(0);
  await pane.getByRole("combobox", { name: "Memory file" }).selectOption("None");
  await workbench.clickButton("Create a memory file");
  await workbench.replaceText("0x100 : 2\n0x101 : 9\n0x102 : x", page.getByLabel("The text of memory.mem"));
  await expect(pane.locator(".cm-lintRange-error")).toBeVisible();
  await workbench.replaceText("0x100 : 2\n0x101 : 9\n0x102 : 3", page.getByLabel("The text of memory.mem"));
  await workbench.clickButton("Run");
  await expect(workbench.output.locator(".output")).toHaveText("3\n9");
});

test("the Listing, Reference and Lexer panes describe the program and its machine", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles({
    name: "p.ourMIPS",
    text: "macro one r\naddi zero r 1\nendmacro\none s0\nsysterm\n",
  });
  const listing = await workbench.showPane("Listing");
  await expect(listing.locator(".token-macro")).toHaveText("one s0");
  await expect(listing.locator(".fields").first().locator("span")).toHaveText([
    "011101",
    "00000",
    "10000",
    "0000000000000001",
  ]);
  await workbench.clickButton("Step");
  await expect(listing.locator(".current")).toContainText("systerm");
  const download = page.waitForEvent("download");
  await workbench.getField("Download as").selectOption("hex");
  expect(readFileSync(await (await download).path(), "utf8")).toMatch(/^74100001\n/);

  const reference = await workbench.showPane("Reference");
  await workbench.getField("Search the reference").fill("ldd");
  await expect(reference.getByRole("definition")).toContainText(["the word at address"]);
  await expect((await workbench.showPane("Lexer")).locator(".node").first()).toBeVisible();
});

test("the graph pans and zooms", async ({ workbench, page }) => {
  await workbench.openFiles();
  const start = page.locator(".node", { hasText: "Start" });
  const before = (await start.boundingBox()) as DOMRect;
  await page.mouse.move(before.x + before.width / 2, before.y + before.height / 2);
  await page.mouse.down();
  await page.mouse.move(before.x + before.width / 2 + 40, before.y + before.height / 2);
  await page.mouse.up();
  expect((await start.boundingBox())?.x).toBeCloseTo(before.x + 40, -1);
  await page.locator(".graph-viewport").press("+");
  expect((await start.boundingBox())?.width).toBeCloseTo(before.width * 1.25, 0);
});

test("the Gödel pane encodes and decodes", async ({ workbench }) => {
  await workbench.openFiles({ name: "p.rm", text: "L0: R0- -> L0, L2\nL1: HALT\n" });
  const result = (await workbench.showPane("Gödel")).locator(".result");
  await expect(result).toHaveText("786432");
  await workbench.getField("What to encode").fill("<<1, 2>>");
  await expect(result).toHaveText("10");
  await workbench.getField("Task").selectOption("Decode a program");
  await workbench.getField("The number to decode").fill("[152, 1, 4576, 5, 0]");
  await workbench.clickButton("Open as a program");
  await expect(workbench.editor).toContainText("L0: R1- -> L1, L2");
});

test("a failing case opens in the debugger, and passes once the program is fixed", async ({ workbench }) => {
  const spec =
    '[[case]]\nname = "two"\ninput = "2"\noutput = "4"\n[[case]]\nname = "three"\ninput = "3"\noutput = "9"\npoints = 2\n';
  await workbench.openFiles(
    { name: "p.asm", text: "main:\nint 1\ndup\nadd\nint 0\nret\n" },
    { name: "spec.toml", text: spec },
  );
  const pane = await workbench.showPane("Tests");
  await workbench.clickButton("Run the tests");
  await expect(pane).toContainText("1 of 2 passed, 1 of 3 points");
  await workbench.clickButton("Debug three");
  await expect(workbench.output).toContainText('the case does not expect: "6"');
  await expect(workbench.currentLine).toHaveText("int 0");
  await workbench.expectValue("top", "6");

  await workbench.replaceText("main:\nint 1\ndup\nmul\nint 0\nret\n");
  await workbench.showPane("Tests");
  await workbench.clickButton("Run the tests");
  await expect(pane).toContainText("2 of 2 passed");
  await workbench.clickButton("Edit the spec");
  await workbench.replaceText(spec.replace("points", "pionts"));
  await workbench.clickButton("Run the tests");
  await expect(pane).toContainText("pionts");
});

test("the layout and the theme survive a reload @chromium-only", async ({ workbench, page }) => {
  const getGroup = (name: string) => page.locator(".dv-groupview", { has: page.getByRole("tab", { name }) });
  await workbench.openFiles();
  await page.getByRole("tab", { name: "Listing" }).dragTo(page.getByRole("tabpanel", { name: "Console" }));
  await page.getByRole("tab", { name: "Lexer" }).press("Delete");
  await workbench.clickButton("Panes, theme and help");
  await workbench.getField("Theme").selectOption("Dark");
  await page.reload();
  await expect(getGroup("Console").getByRole("tab", { name: "Listing" })).toBeVisible();
  await expect(page.getByRole("tab", { name: "Lexer" })).toHaveCount(0);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await workbench.clickButton("Panes, theme and help");
  await workbench.clickButton("Reset the layout");
  await expect(getGroup("Lexer").getByRole("tab", { name: "Listing" })).toBeVisible();
});

test("the Tests pane names its files, and uses a dropped spec also after a reload", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles();
  await workbench.openExample("An exercise");
  const summary = (await workbench.showPane("Tests")).locator("output");
  await expect(summary).toHaveText("exercise/gcd.ourMIPS against exercise/spec.toml");
  const text = 'forbid = ["sysin"]\n[[case]]\ninput = "1 2"\noutput = "1"\npoints = 6\n';
  await page.evaluate((content) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], "new.toml"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, text);
  await expect(summary).toHaveText("exercise/gcd.ourMIPS against new.toml");
  await page.reload();
  await workbench.showPane("Tests");
  await workbench.clickButton("Run the tests");
  await expect(summary).toHaveText("exercise/gcd.ourMIPS against new.toml0 of 1 passed, 0 of 6 points");
});

test("function cases show their calls unless hidden, and keep the keyboard focus", async ({
  workbench,
  page,
}) => {
  const caseText = '[[case]]\ncall = "double"\nreturns = 1\nhint = "Add <b>it</b>."\n';
  const spec = `machine = "mips32"\n${caseText}args = [21]\n${caseText}args = [77]\nhidden = true\n`;
  await workbench.openFiles();
  await workbench.openFiles(
    { name: "p.mips", text: "double: addu $v0, $a0, $a0\njr $ra\n" },
    { name: "spec.toml", text: spec },
  );
  // The panes that only some machines have are in their default order, although they were added later.
  const graphGroup = page.getByRole("tablist").filter({ hasText: "Graph" });
  await expect(graphGroup.getByRole("tab")).toContainText(["Graph", "Display", "Pipeline", "Lexer"]);
  const messages = (await workbench.showPane("Tests")).locator(".case pre");
  await workbench.getButton("Run the tests").press("Enter");
  await expect(messages.first()).toContainText(/^given: double\(21\)\n.*expected 1, but got 42/);
  await expect(messages.last()).toHaveText("the details of this case are hidden\nhint: Add <b>it</b>.");
  await workbench.getButton("Debug case 1").press("Enter");
  await expect(page.getByRole("tab", { name: "Console" })).toBeFocused();
  await workbench.expectValue("$v0", "42");
});
