// The plug-in machines of docs/extending.md, in the site that `tickwork serve` provides.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT_DIRECTORY, startServeCommand } from "./servers";
import { expect, test, Workbench } from "./workbench";

/** Writes the guide's files into `directory`, with the metadata that installing its package would create. */
function installGuidePackage(directory: string) {
  const guide = readFileSync(join(PROJECT_DIRECTORY, "docs/extending.md"), "utf8");
  const files = [...guide.matchAll(/^`(\S+)`:\n\n```\w+\n(.*?)```/gms)].map((match) => match.slice(1));
  files.push(
    ["extras-1.dist-info/METADATA", "Name: extras\nVersion: 1\n"],
    ["extras-1.dist-info/entry_points.txt", "[tickwork.machines]\ntally = extras.tally:MACHINE\n"],
  );
  for (const [name = "", content = ""] of files) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

test("an installed plug-in machine runs in the page", async ({ page }, testInfo) => {
  const directory = testInfo.outputPath("installed");
  installGuidePackage(directory);
  process.env.PYTHONPATH = directory;
  const server = await startServeCommand(join(directory, "squares.tally"));
  delete process.env.PYTHONPATH;
  try {
    const workbench = new Workbench(page, server.address);
    await page.goto(server.address);
    await expect(workbench.editor).toHaveAccessibleName("The text of squares.tally");
    await workbench.clickButton("Run");
    await workbench.expectStatus("Halted");
    await expect(workbench.output).toContainText("0");
  } finally {
    await server.close();
  }
});
