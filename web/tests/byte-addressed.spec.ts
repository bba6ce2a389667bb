// MIPS32 and RV32 in the workbench: the display, dialogs, executables, projects and on-demand packages.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { strToU8, unzipSync, zipSync } from "fflate";
import { expectAccessible } from "./axe";
import { expect, test } from "./workbench";

// A service worker would download every archive for offline use.
test.use({ serviceWorkers: "block" });

/** Draws one cell for each key, with the key's code as its color. */
const DRAWING_PROGRAM = `# Unit width: 32
# Unit height: 32
# Display width: 128
# Display height: 64
# Base address: 0x10008000
      lui $t0, 0xffff
poll: lw $t1, 0($t0)
      beqz $t1, poll
      lw $t1, 4($t0)
      sw $t1, 0($gp)
      sw $t1, 12($t0)
      addiu $gp, $gp, 4
      j poll
`;

/** Returns the blue value of each cell in the first row of `canvas`. */
const readFirstRow = (canvas: Locator) =>
  canvas.evaluate((element: HTMLCanvasElement) => {
    const pixels = element.getContext("2d")?.getImageData(0, 0, element.width, 1).data ?? [];
    return [...pixels].filter((_, index) => index % 4 === 2);
  });

async function chooseFiles(page: Page, buttonName: string, files: string) {
  await page.getByRole("button", { name: "Files", exact: true }).click();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: buttonName }).click();
  await (await chooser).setFiles(files);
}

test("a game is played by keyboard, scrubbed and traced to a pixel @cross-browser", async ({
  workbench,
  page,
  context,
}) => {
  const archives: string[] = [];
  context.on("request", (request) => archives.push(...(request.url().match(/(risc|elf)\.zip/g) ?? [])));
  await workbench.openFiles({ name: "a.ourMIPS", text: "sysout zero\nsysterm\n" });
  await workbench.clickButton("Run");
  await workbench.expectStatus("Halted");
  await expect(page.getByRole("tab", { name: "Display" })).toHaveCount(0);
  expect(archives).toEqual([]);

  await workbench.openFiles({ name: "draw.asm", text: DRAWING_PROGRAM, settings: { speed: 1000 } });
  await page.keyboard.press("Control+Enter");
  await expect(page.locator(".screen")).toBeFocused();
  const canvas = page.locator(".screen canvas");
  await page.keyboard.press("x");
  await expect.poll(() => readFirstRow(canvas)).toEqual([120, 0, 0, 0]);
  await page.keyboard.press("ArrowLeft");
  await expect.poll(() => readFirstRow(canvas)).toEqual([120, 97, 0, 0]);
  await expect(page.locator(".text-display")).toHaveText("xa");
  expect(archives).toEqual(["risc.zip"]);

  await page.keyboard.press("Control+Enter");
  await workbench.expectStatus("Paused");
  await expectAccessible(page);
  for (const key of ["ArrowUp", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
  await expect(workbench.currentLine).toContainText("sw $t1, 0($gp)");
  await expect.poll(() => readFirstRow(canvas)).toEqual([120, 0, 0, 0]);
  await workbench.getField("Timeline").fill("10000");
  await expect.poll(() => readFirstRow(canvas)).toEqual([120, 97, 0, 0]);

  await canvas.click({ position: { x: 5, y: 5 } });
  await expect.poll(() => readFirstRow(canvas)).toEqual([0, 0, 0, 0]);
  await workbench.clickButton("Play from here");
  await expect(page.locator(".screen")).toBeFocused();
  await page.keyboard.press("z");
  await expect.poll(() => readFirstRow(canvas)).toEqual([120, 122, 0, 0]);
});

test("bitmap settings that are changed in quick succession all apply", async ({ workbench, page }) => {
  await workbench.openFiles({ name: "draw.mips", text: DRAWING_PROGRAM });
  await workbench.showPane("Display");
  await workbench.clickButton("Bitmap");
  await workbench.getField("Unit width").selectOption("8");
  await workbench.getField("Unit height").selectOption("4");
  await expect(page.locator(".screen canvas")).toHaveAttribute("height", "16");
  await expect(page.locator(".screen canvas")).toHaveAttribute("width", "16");
  await expect(workbench.getField("Base address")).toHaveValue("0x10008000");
});

test("a zipped project is linked, and is downloaded again", async ({ workbench, page }, info) => {
  const sources = {
    "quiz/ask.s": '.include "data/text.inc"\n.text\nmain: la $a0, question\nli $v0, 51\nsyscall\nj show\n',
    "quiz/data/text.inc": '.data\nquestion: .asciiz "<b>How many?</b>"\n',
    "quiz/show.s": ".globl show\nshow: li $v0, 1\nsyscall\n",
  };
  const entries = Object.entries(sources).map(([name, text]) => [name, strToU8(text)]);
  writeFileSync(info.outputPath("quiz.zip"), zipSync(Object.fromEntries(entries)));
  await workbench.openFiles();
  await chooseFiles(page, "Open from this device", info.outputPath("quiz.zip"));
  await expect(workbench.editor).toHaveAccessibleName("The text of quiz/ask.s");
  await workbench.clickButton("Run");
  await expect(page.getByRole("alertdialog")).toContainText("<b>How many?</b>");
  await expect(workbench.getField("Answer")).toBeFocused();
  await workbench.submitField("Answer", "1234");
  await expect(workbench.output).toContainText("1234");
  const memoryPane = await workbench.showPane("Memory");
  await workbench.getField("Format").selectOption("text");
  await expect(memoryPane.getByRole("group", { name: "question" })).toContainText("<b>How many?</b>");
  await workbench.clickButton("Share");
  const download = page.waitForEvent("download");
  await workbench.clickButton("Download as a zip file");
  const downloadedFiles = unzipSync(readFileSync(await (await download).path()));
  expect(Object.keys(downloadedFiles).sort()).toEqual(Object.keys(sources));
});

test("an executable in a directory is debugged by symbol @chromium-only", async ({
  workbench,
  page,
}, info) => {
  await workbench.openFiles();
  const directory = info.outputPath("compiled");
  mkdirSync(directory);
  const source = "int triple(int n) {\n  return 3 * n;\n}\nvoid _start(void) { for (;;) triple(14); }\n";
  writeFileSync(join(directory, "triple.c"), source);
  const options = ["-march=rv32im", "-mabi=ilp32", "-nostdlib", "-g", "triple.c"];
  execFileSync("riscv64-unknown-elf-gcc", options, { cwd: directory });
  await chooseFiles(page, "Open a directory", directory);
  await workbench.getField("Break at triple").check();
  await expectAccessible(page);
  await workbench.clickButton("Run");
  await expect(workbench.editor).toHaveAccessibleName("The text of compiled/triple.c");
  await expect(workbench.currentLine).toBeVisible();
  await workbench.showPane("State");
  await workbench.expectValue("a0", "14");
});

test("the widget has a display, and recovers from a failed download", async ({ page, context, site }) => {
  const html = `<!doctype html><script type="module" src="tickwork.js"></script>
    <tickwork-machine machine="mips32" speed="mars" bitmap="cell=64">${DRAWING_PROGRAM}</tickwork-machine>`;
  await context.route("**/game.html", (route) => route.fulfill({ contentType: "text/html", body: html }));
  await context.route("**/risc.zip", (route) => route.fulfill({ status: 503 }));
  await page.goto(`${site.address}game.html`);
  const runButton = page.getByRole("button", { name: "Run", exact: true });
  await runButton.click();
  await expect(page.getByRole("log")).toContainText("could not be loaded");
  await context.unroute("**/risc.zip");
  await runButton.click();
  await expect(page.locator(".screen")).toBeFocused();
  await page.keyboard.press("k");
  await expect.poll(() => readFirstRow(page.locator("canvas"))).toEqual([107, 0]);
  await expect(page.getByLabel("Speed")).toHaveValue("10000000");
});
