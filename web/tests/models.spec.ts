import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectAccessible } from "./axe";
import { expect, test } from "./workbench";

const LOOP = `li $t3, 3
loop: lw $t0, 0($gp)
addu $t1, $t0, $t3
sw $t1, 1024($gp)
addiu $t3, $t3, -1
bnez $t3, loop
nop`;

test("the panes follow a run by cycle, and their settings replay it", async ({ page, workbench }) => {
  await workbench.openFiles({ name: "loop.mips", text: LOOP, settings: { sanitize: false } });
  await page.keyboard.press("F8");
  await page.keyboard.press("F8");
  await page.keyboard.press("F8");
  await expect(workbench.step).toContainText("3");

  // Switching a model on replays to the current step. The keyboard alone operates the pane.
  const pipeline = await workbench.showPane("Pipeline");
  const cycle = pipeline.locator(".cycle");
  await pipeline.getByRole("button", { name: "Turn on" }).press("Enter");
  await expect(cycle).toHaveText("Cycle 3");
  await pipeline.getByRole("button", { name: "Next cycle" }).press("Enter");
  await expect(pipeline.locator(".note-stall").first()).toContainText("waiting for $t0 from lw $t0, 0($gp)");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await expect(cycle).toHaveText("Cycle 6");
  await workbench.getField("Picture").selectOption("both");
  await expect(pipeline.getByRole("img", { name: /EX: addu \$t1, \$t0, \$t3; MEM: bubble/ })).toBeVisible();
  await expectAccessible(page);
  await pipeline.getByRole("button", { name: "Previous cycle" }).press("Enter");
  await expect(cycle).toHaveText("Cycle 5");
  const download = page.waitForEvent("download");
  await pipeline.getByRole("button", { name: "Download as SVG" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("stalls in ID");

  const cache = await workbench.showPane("Cache");
  await cache.getByRole("button", { name: "Turn on" }).click();
  await expect(cache.locator(".cache-access")).toContainText("It evicted the block at 0x10008000");
  await cache.getByRole("button", { name: "Configure" }).click();
  // The field waits for a change event, which `fill` does not cause in Firefox.
  const sizeField = workbench.getField("Data cache size");
  await sizeField.pressSequentially("1000\n");
  await expect(cache.getByRole("alert")).toContainText("size must be a power of two");
  await sizeField.selectText();
  await page.keyboard.type("64KiB\n");
  await expect(cache.locator(".cache-access")).toContainText("nothing was evicted");
  await workbench.getField("Go to set").fill("4095");
  await expect(cache.locator("tbody tr").last()).toContainText("4095");
  await expectAccessible(page);

  const predictor = await workbench.showPane("Predictor");
  await predictor.getByRole("button", { name: "Turn on" }).click();
  await workbench.clickButton("Continue");
  await expect(
    predictor.getByRole("img", { name: "Recent outcomes: taken, taken, not taken" }),
  ).toBeVisible();
  await workbench.clickButton("Show mispredictions in the editor");
  await expect(page.locator(".cm-gutters")).toContainText("2 mispredicted");
  await expectAccessible(page);

  await page.reload();
  await (await workbench.showPane("Cache")).getByRole("button", { name: "Configure" }).click();
  await expect(workbench.getField("Data cache size")).toHaveValue("64KiB");
});

test("an embedded machine shows the models of its attributes", async ({ page, site }) => {
  const script = `<script type="module" src="tools/tickwork.js"></script>`;
  const element = `<tickwork-machine machine="mips32" pipeline predictor="1bit" dcache="ways=2">${LOOP}</tickwork-machine>`;
  writeFileSync(join(site.directory, "course", "models.html"), `<!doctype html>${script}${element}`);
  await page.goto(new URL("../models.html", site.address).href);
  await page.getByRole("button", { name: "Next cycle" }).click();
  await expect(page.locator(".cycle")).toHaveText("Cycle 1");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expect(page.locator(".cycle")).toHaveText("Cycle 28");
  await expect(page.getByRole("region", { name: "Data cache" })).toContainText("2 ways");
  await expect(page.getByRole("region", { name: "Branch predictor" })).toContainText("0: not taken");
});
