// The workbench on a directory that `tickwork serve` was given.
import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expectAccessible } from "./axe";
import { PROJECT_DIRECTORY, startServeCommand } from "./servers";
import { test as base, createLinkFragment, expect, Workbench } from "./workbench";

const INITIAL_TEXT = "// Größe\nhalt\n";

interface Served {
  directory: string;
  path: string;
  server: Awaited<ReturnType<typeof startServeCommand>>;
}

const test = base.extend<{ served: Served }>({
  async served({ page }, use, info) {
    const directory = info.outputPath("sheet 1");
    const path = join(directory, "übung.rm");
    mkdirSync(directory);
    writeFileSync(path, Buffer.from("// Größe\r\nhalt\r\n", "latin1"));
    const served = { directory, path, server: await startServeCommand(directory) };
    await page.goto(served.server.address);
    await expectSaveState(page, "Saved on disk");
    await use(served);
    await served.server.close();
  },
  workbench: ({ page, served }, use) => use(new Workbench(page, served.server.address)),
});

const expectSaveState = (page: Page, label: string) =>
  expect(page.locator(".files .save-status")).toHaveText(label);
const readText = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** Stops the server if it is running, and starts one for `directory` on the same port. */
async function restartServer(served: Served, directory = served.directory) {
  await served.server.close();
  served.server = await startServeCommand(directory, new URL(served.server.address).port);
}

test("edits reach the disk, and outside edits reach the page", async ({
  workbench,
  served: { directory, path },
}) => {
  expect(await workbench.getText()).toBe(INITIAL_TEXT);
  await workbench.replaceText("// Größe\nr0+\nhalt\n");
  await expect.poll(() => readFileSync(path, "latin1")).toBe("// Größe\r\nr0+\r\nhalt\r\n");
  writeFileSync(path, "r0+\nr0+\nhalt\n");
  await expect.poll(() => workbench.getText()).toBe("r0+\nr0+\nhalt\n");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("r0 = 2");

  await workbench.openExample("Cube");
  await workbench.clickButton("New file");
  await workbench.clickButton("Register machine");
  await workbench.submitField("Name", "Aufgabe 1.2");
  const newPath = join(directory, "Aufgabe 1.2.rm");
  await expect.poll(() => readText(newPath)).toContain("HALT");
  expect(existsSync(join(directory, "cube.asm"))).toBe(false);

  rmSync(newPath);
  await expect(workbench.alert).toContainText("is gone from the disk");
  await workbench.clickButton("Save it again");
  await expect.poll(() => readText(newPath)).toContain("HALT");
});

for (const [choice, expectedTexts] of [
  ["Keep mine", ["// mine", undefined]],
  ["Take the disk's", ["// theirs", undefined]],
  ["Keep both", ["// theirs", "// mine"]],
] as const) {
  test(`edits on both sides wait for a choice: ${choice}`, async ({ workbench, page, served }) => {
    await expect(page.locator(".node").first()).toBeVisible();
    await served.server.close();
    await workbench.replaceText("// mine");
    await expectSaveState(page, "Not saved on disk");
    writeFileSync(served.path, "// theirs");

    await restartServer(served);
    await page.goto(served.server.address);
    await expectSaveState(page, "Not saved: conflict");
    await workbench.clickButton("Compare and choose");
    await expect(page.locator(".versions mark")).toHaveText(["// mine", "// theirs"]);
    await expectAccessible(page);
    expect(readText(served.path)).toBe("// theirs");
    await workbench.clickButton(choice);
    await expectSaveState(page, "Saved on disk");
    expect([readText(served.path), readText(join(served.directory, "übung (mine).rm"))]).toEqual(
      expectedTexts,
    );
    expect(await workbench.getText()).toBe(expectedTexts[1] ?? expectedTexts[0]);
  });
}

test("an old tab writes nothing into the next directory on its port", async ({
  workbench,
  page,
  context,
  served,
}) => {
  await expect(page.locator(".node").first()).toBeVisible();
  const otherDirectory = test.info().outputPath("sheet 2");
  mkdirSync(otherDirectory);
  copyFileSync(served.path, join(otherDirectory, "übung.rm"));
  await restartServer(served, otherDirectory);
  const newPage = await context.newPage();
  await newPage.goto(served.server.address);
  await expect(newPage.locator(".directory-name")).toHaveText("sheet 2");
  await workbench.replaceText("// for sheet 1");
  await expect(workbench.alert).toContainText("no longer serves this page's directory");
  await expect(page.locator(".directory-name")).toHaveText("sheet 1");

  await restartServer(served);
  await newPage.goto(served.server.address);
  await expect.poll(() => readText(served.path)).toBe("// for sheet 1");
  await expectSaveState(page, "Saved on disk");
  expect(readFileSync(join(otherDirectory, "übung.rm"), "latin1")).toBe("// Größe\r\nhalt\r\n");
});

test("two tabs lose nothing while the server does not respond", async ({
  workbench,
  page,
  context,
  served,
}) => {
  const other = new Workbench(await context.newPage(), workbench.address);
  await other.page.goto(workbench.address);
  await expectSaveState(other.page, "Saved on disk");
  await context.route("**/files/**", () => {});
  let expectedText = INITIAL_TEXT;
  for (const [index, tab] of [workbench, other, workbench].entries()) {
    await expect.poll(() => tab.getText()).toBe(expectedText);
    await tab.editor.press("Control+End");
    await tab.insertText(`// ${index}\n`);
    expectedText += `// ${index}\n`;
  }
  await expectSaveState(page, "Not saved on disk");
  await page.keyboard.press("Control+s");
  await expect(page.locator(".notice")).toContainText("not saved on disk");
  await page.close();
  await context.unrouteAll({ behavior: "ignoreErrors" });
  await expectSaveState(other.page, "Saved on disk");
  expect(readFileSync(served.path, "latin1")).toBe(expectedText.replaceAll("\n", "\r\n"));
});

test("a Windows-1252 file is converted on request", async ({ workbench, page, served }) => {
  await workbench.replaceText("// Größe →\n");
  await expect(workbench.alert).toContainText("Windows-1252");
  await expectSaveState(page, "Not saved on disk");
  await workbench.clickButton("Convert to UTF-8");
  await expectSaveState(page, "Saved on disk");
  expect(readText(served.path)).toBe("// Größe →\r\n");
});

test("a saved game reaches the disk, and another browser restores it", async ({
  workbench,
  browser,
  served,
}) => {
  async function playGame(player: Workbench, command: string, expectedOutput: string) {
    await player.clickButton("Files");
    await player.clickButton("lighthouse.nip");
    await player.clickButton("Settings");
    await player.getField("Allow files").check();
    await player.page.keyboard.press("Escape");
    await player.clickButton("Run");
    await player.submitField("Input", command);
    await expect(player.output).toContainText(expectedOutput);
  }
  copyFileSync(
    join(PROJECT_DIRECTORY, "examples/nip/lighthouse.nip"),
    join(served.directory, "lighthouse.nip"),
  );
  await playGame(workbench, "north", "The foot of the tower");
  await workbench.submitField("Input", "save");
  await expect.poll(() => readText(join(served.directory, "lighthouse.save"))).toMatch(/(\d+\s*){8}/);

  await restartServer(served);
  const other = new Workbench(await browser.newPage(), served.server.address);
  await other.page.goto(other.address);
  await playGame(other, "restore", "The foot of the tower");
  await other.page.close();
});

test("an example saves to the disk, and a program from a link only after consent", async ({
  workbench,
  page,
  served,
}) => {
  const savePath = join(served.directory, "lighthouse.save");
  await workbench.openExample("The Lighthouse");
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "save");
  await expect.poll(() => readText(savePath)).toMatch(/(\d+\s*){8}/);

  const text = readFileSync(join(PROJECT_DIRECTORY, "examples/nip/lighthouse.nip"), "utf8");
  const settings = { allowFiles: true, isTrusted: true };
  await page.goto(new URL(createLinkFragment({ name: "link/game.nip", text, settings }), page.url()).href);
  await expect(workbench.editor).toHaveAccessibleName("The text of link/game.nip");
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "save");
  await expect(page.locator(".notice")).toContainText("saved in the browser only");
  expect(existsSync(join(served.directory, "link"))).toBe(false);

  await workbench.clickButton("Settings");
  await workbench.getField("Write to disk").check();
  await page.keyboard.press("Escape");
  await workbench.submitField("Input", "save");
  await expect.poll(() => readText(join(served.directory, "link/lighthouse.save"))).toMatch(/(\d+\s*){8}/);
});

for (const isLinked of [false, true]) {
  test(`drafts of storage version 1 reach the disk${isLinked ? " through a symbolic link" : ""}`, async ({
    page,
    served,
  }) => {
    const path = isLinked ? test.info().outputPath("current") : served.directory;
    if (isLinked) symlinkSync(served.directory, path, "junction");
    const computeHash = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");
    const prefix = `tickwork/1/served-${computeHash(path).slice(0, 16)}`;
    await page.goto(new URL("assets/icon.svg", served.server.address).href);
    await page.evaluate((items) => void Object.assign(localStorage, items), {
      [`${prefix}/draft/übung.rm`]: `{"text":"r0+\\nhalt\\n","version":"${computeHash(readFileSync(served.path))}"}`,
      [`${prefix}/draft/new.rm`]: '{"text":"// new"}',
      [`${prefix}/text/example.rm`]: '"// in the browser"',
      "tickwork/1/preferences/key": '"outdated"',
    });
    await restartServer(served, path);
    await page.goto(served.server.address);
    await new Workbench(page, served.server.address).clickButton("Files");
    await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([
      "example.rmSaved in the browser",
      "new.rmSaved on disk",
      "übung.rmSaved on disk",
    ]);
    expect([readText(served.path), readText(join(served.directory, "new.rm"))]).toEqual([
      "r0+\r\nhalt\r\n",
      "// new",
    ]);
  });
}
