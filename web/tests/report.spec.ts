import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { getInstalledPath } from "./servers";
import { expect, test } from "./workbench";

test("a failed case of a grading report opens at its fault", async ({ workbench, page }, testInfo) => {
  const spec = testInfo.outputPath("spec.toml");
  const program = testInfo.outputPath("anna.asm");
  const report = testInfo.outputPath("report.html");
  writeFileSync(spec, 'machine = "mips32"\n[[case]]\ninput = "6"\noutput = "0"\n');
  writeFileSync(program, "li $v0, 5\nsyscall\nlw $a0, ($v0)\nli $v0, 1\nsyscall\n");
  const options = ["--html", report, "--workbench", workbench.address];
  expect(spawnSync(getInstalledPath("tickwork"), ["grade", spec, program, ...options]).status).toBe(1);
  const [, link = ""] = readFileSync(report, "utf8").match(/<a href="(.*?)"/) ?? [];
  await page.goto(link.replace("&amp;", "&"));
  await expect(workbench.currentLine).toHaveText("lw $a0, ($v0)");
  await workbench.expectValue("$v0", "6");
});
