import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { strToU8, unzipSync, zipSync } from "fflate";
import { expectAccessible } from "./axe";
import { PROJECT_DIRECTORY, runInstalled } from "./servers";
import { createLinkFragment, expect, test, Workbench } from "./workbench";

const GREETING = 'sysout "Grüße"\nsysterm\n';

async function dropFile(page: Page, name: string, content: Buffer) {
  const dataTransfer = await page.evaluateHandle(
    ([fileName, bytes]) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], fileName));
      return data;
    },
    [name, [...content]] as const,
  );
  await page.locator(".cm-content").dispatchEvent("drop", { dataTransfer });
}

test("dropped files are decoded from common encodings, and can be downloaded", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles();
  const windows = GREETING.replaceAll("\n", "\r\n");
  const encodedFiles = {
    utf16: Buffer.from(`\ufeff${windows}`, "utf16le"),
    ansi: Buffer.from(windows, "latin1"),
    bom: Buffer.from(`\ufeff${GREETING}`),
  };
  for (const [name, content] of Object.entries(encodedFiles)) {
    await dropFile(page, `${name}.OURMIPS`, content);
    await expect(workbench.editor).toHaveAccessibleName(`The text of ${name}.OURMIPS`);
    expect(await workbench.getText()).toBe(GREETING);
  }
  await workbench.clickButton("Files");
  const download = page.waitForEvent("download");
  await workbench.clickButton("Download ansi.OURMIPS");
  expect(readFileSync(await (await download).path(), "utf8")).toBe(GREETING);
  await page.keyboard.press("Escape");

  await dropFile(page, "picture.rm", Buffer.from([0x89, 0x81, 0x8d, 0, 0x90]));
  await expect(page.locator(".notice")).toContainText("cannot read picture.rm");
  const image = test.info().outputPath("sum.nipx");
  runInstalled("tickwork", "asm", join(PROJECT_DIRECTORY, "examples/nip/sum.nip"), "-o", image);
  await dropFile(page, "sum.nipx", readFileSync(image));
  await expect(workbench.editor).toHaveAccessibleName("The text of sum.nip");
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "100");
  await expect(workbench.output).toContainText("5050");
});

test("a dropped zip file is opened as a project, which survives a reload @cross-browser", async ({
  workbench,
  page,
}) => {
  const archive = zipSync({
    "lab/main.nip": strToU8(
      'include standard\ninclude "lib/greet.nip"\nfunction main\napply greet, 0, arg\nend\n',
    ),
    "lab/lib/greet.nip": strToU8('function greet\napply print_line, "Grüße", arg\nend\n'),
  });
  await workbench.openFiles();
  await dropFile(page, "lab.zip", Buffer.from(archive));
  await expect(workbench.editor).toHaveAccessibleName("The text of lab/main.nip");
  await page.reload();
  await workbench.clickButton("Run");
  await expect(workbench.output.locator(".output")).toHaveText("Grüße");
});

test("a program runs whatever its file's extension is", async ({ workbench, page }) => {
  await workbench.openFiles();
  await dropFile(page, "a.ourMIPS.txt", Buffer.from('sysout "one"\nsysterm'));
  await expect(workbench.editor).toHaveAccessibleName("The text of a.ourMIPS.txt");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("one");

  await dropFile(page, "b.txt", Buffer.from('sysout "two"\nsysterm'));
  await workbench.clickButton("OurMIPS");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("two");

  await dropFile(page, "c.asm", Buffer.from('sysout "three"\nsysterm'));
  await expect(workbench.editor).toHaveAccessibleName("The text of c.asm");
  await workbench.clickButton("Settings");
  await workbench.getField("Machine").selectOption("ourmips");
  await page.keyboard.press("Escape");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("three");
});

test("Ctrl+S says that the file on the device is unchanged", async ({ workbench, page }) => {
  await workbench.openFiles();
  await workbench.replaceText(GREETING);
  await page.keyboard.press("Control+s");
  await expect(page.locator(".notice")).toContainText("no file on your device changes");
  const download = page.waitForEvent("download");
  await workbench.clickButton("Download");
  expect(readFileSync(await (await download).path(), "utf8")).toBe(GREETING);
});

test("two tabs share their files", async ({ workbench, page, context }) => {
  await workbench.openFiles();
  const other = new Workbench(await context.newPage(), workbench.address);
  await other.openFiles();
  await workbench.replaceText("# from the first");
  await expect.poll(() => other.getText()).toBe("# from the first");
  await other.openExample("Cube");
  await other.replaceText("; from the second");
  await workbench.replaceText("# the first again");
  await other.page.close();
  await page.reload();
  await expect.poll(() => workbench.getText()).toBe("# the first again");
  await workbench.clickButton("Files");
  await workbench.clickButton("Rename cube.asm");
  await workbench.submitField("Name", "multiply.ourMIPS");
  await expect(workbench.alert).toContainText("there already is");
  await workbench.submitField("Name", "mine.asm");
  await workbench.clickButton("Files");
  await workbench.clickButton("Delete multiply.ourMIPS");
  await workbench.clickButton("Delete permanently");
  await page.reload();
  await workbench.clickButton("Files");
  await expect(page.getByRole("dialog").locator(".entry")).toHaveText(["mine.asm"]);
  await workbench.clickButton("mine.asm");
  await expect.poll(() => workbench.getText()).toBe("; from the second");
});

test("a link or an example never replaces an existing file", async ({ workbench, page }) => {
  await workbench.openFiles();
  await workbench.replaceText("# mine");
  await page.goto(workbench.address + createLinkFragment({ name: "multiply.ourMIPS", text: GREETING }));
  await expect(workbench.editor).toHaveAccessibleName("The text of multiply 2.ourMIPS");
  await workbench.openExample("Multiply");
  await expect(workbench.editor).toHaveAccessibleName("The text of multiply 3.ourMIPS");
  await page.reload();
  await page.getByRole("tab", { name: "multiply.ourMIPS" }).click();
  await expect.poll(() => workbench.getText()).toBe("# mine");
});

test("a link carries what the program includes @cross-browser", async ({ workbench, browser }) => {
  const main = {
    name: "main.nip",
    text: 'include standard\ninclude "more.nip"\nfunction main\napply greet, 0, arg\nend\n',
  };
  const footer = { name: "more.nip", text: 'function greet\napply print_line, "hi", arg\nend\n' };
  await workbench.openFiles(main, footer, { name: "private.nip", text: "; not to be shared" });
  await workbench.clickButton("Share");
  const recipient = new Workbench(await browser.newPage(), workbench.address);
  await recipient.openFiles({ ...footer, text: "; the friend's own" });
  await recipient.page.goto(await workbench.getField("Link").inputValue());
  await expect(recipient.editor).toHaveAccessibleName("The text of shared 2/main.nip");
  await recipient.clickButton("Run");
  await expect(recipient.output.locator(".output")).toHaveText("hi");
  await recipient.clickButton("Files");
  await expect(recipient.page.getByRole("dialog").getByRole("listitem")).toHaveCount(3);
  await recipient.page.close();
});

test("links of version 1 open, and others say why they do not", async ({
  workbench,
  page,
  expectedErrors,
}) => {
  expectedErrors.push(/^Failed to read data from the ReadableStream/);
  const first = "#v1=eJyLrlbKS8xNVbJSys9L1SvKVdJRKkmtKFGyUioy0I7Jy0jMKYnJU9JRKk4tKcnMSy9WsqqurY0FAOJuEjM";
  await page.goto(workbench.address + first);
  await expect.poll(() => workbench.getText()).toBe("r0+\nhalt\n");
  const invalidLinks = {
    [first.slice(0, -9)]: "cut off",
    [createLinkFragment({ name: "../lib/x.rm", text: "" })]: "damaged",
    "#v2=abc": "newer version",
  };
  for (const [fragment, reason] of Object.entries(invalidLinks)) {
    await page.goto(workbench.address + fragment);
    await expect(page.locator(".notice")).toContainText(reason);
    await workbench.clickButton("Dismiss");
  }
});

test("a full storage is reported, until a write succeeds @cross-browser", async ({ workbench, page }) => {
  await workbench.openFiles();
  await page.evaluate(() => {
    for (let size = 2 ** 22; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {}
    }
  });
  await workbench.replaceText(`# ${"long ".repeat(400)}`);
  await expect(workbench.alert).toContainText("your edits are not saved");
  await workbench.replaceText("# short");
  await expect(workbench.alert).toHaveCount(0);
});

test("undo keeps the text that another tab wrote", async ({ workbench, context }) => {
  await workbench.openFiles({ name: "a.rm", text: "halt\n" });
  const other = new Workbench(await context.newPage(), workbench.address);
  await other.page.goto(workbench.address);
  await workbench.editor.press("Control+Home");
  await workbench.insertText("// first\n");
  await expect.poll(() => other.getText()).toBe("// first\nhalt\n");
  await other.editor.press("Control+End");
  await other.insertText("// second\n");
  await expect.poll(() => workbench.getText()).toBe("// first\nhalt\n// second\n");
  await workbench.editor.press("Control+z");
  await workbench.editor.press("Control+z");
  await expect.poll(() => other.getText()).toBe("halt\n// second\n");
});

test("a saved game survives a reload, and is in the download of all files", async ({ workbench, page }) => {
  await workbench.openFiles();
  await workbench.openExample("The Lighthouse");
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "north");
  await expect(workbench.output).toContainText("The foot of the tower");
  await workbench.submitField("Input", "save");
  await expect(workbench.output).toContainText("Saved.");
  await workbench.clickButton("Files");
  await expect(page.getByRole("listitem").filter({ hasText: "lighthouse.save" })).toContainText(
    "Saved in the browser",
  );
  const download = page.waitForEvent("download");
  await workbench.clickButton("Download all");
  const archive = unzipSync(readFileSync(await (await download).path()));
  expect(Object.keys(archive)).toEqual(["lighthouse.nip", "lighthouse.save", "multiply.ourMIPS"]);
  await page.reload();
  await workbench.clickButton("Run");
  await workbench.submitField("Input", "restore");
  await expect(workbench.output).toContainText("The foot of the tower");
});

test("a link keeps its settings although the receiver has the same text", async ({ workbench, page }) => {
  const file = { name: "a.rm", text: "r0+\nr0+\nhalt\n" };
  await workbench.openFiles({ ...file, settings: { set: "r0 = 1" } });
  const settings = { set: "r0 = 40", breakpoints: [{ line: 2, condition: "" }] };
  await page.goto(workbench.address + createLinkFragment({ ...file, settings }));
  await expect(workbench.editor).toHaveAccessibleName("The text of a 2.rm");
  await workbench.clickButton("Run");
  await workbench.expectValue("r0", "41");
  await page.getByRole("tab", { name: "a.rm" }).click();
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("r0 = 3");
});

test("a rename keeps the extension, and updates the programs that use the file", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles(
    { name: "p.ourMIPS", text: "ldd zero t0 5\nsysout t0\nsysterm\n", settings: { memory: "m.json" } },
    { name: "m.json", text: '{"only": {"entry_mem": {"5": [77]}}}' },
  );
  for (const [name, typedName] of [
    ["m.json", "data/v1.0"],
    ["p.ourMIPS", "Aufgabe 1.2"],
  ] as const) {
    await workbench.clickButton("Files");
    await workbench.clickButton(`Rename ${name}`);
    await workbench.submitField("Name", typedName);
    await expect(page.getByRole("dialog")).toHaveCount(0);
  }
  await expect(workbench.editor).toHaveAccessibleName("The text of Aufgabe 1.2.ourMIPS");
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("77");
  await workbench.clickButton("Files");
  await expect(page.getByRole("dialog").locator(".entry")).toHaveText([
    "Aufgabe 1.2.ourMIPS",
    "data/v1.0.json",
  ]);
  await expectAccessible(page);
});

test("the first edit requests persistent storage", async ({ workbench, page }) => {
  await page.addInitScript(() => {
    // The initial blank page of Firefox has no storage.
    if (isSecureContext) navigator.storage.persist = async () => true;
  });
  await workbench.openFiles();
  await workbench.clickButton("Files");
  await expect(page.getByRole("dialog")).toContainText("may clear its storage");
  await page.keyboard.press("Escape");
  await workbench.replaceText("# mine");
  await workbench.clickButton("Files");
  await expect(page.getByRole("dialog")).toContainText("until you clear its site data");
});

test("browser storage of version 1 opens with its settings and tabs", async ({ workbench, page }) => {
  await page.goto(`${workbench.address}assets/icon.svg`);
  await page.evaluate((items) => Object.assign(localStorage, items) && undefined, {
    "tickwork/1/browser/text/sheet 1/ü.rm": '"r0+\\nr0+\\nhalt\\n"',
    "tickwork/1/browser/settings/sheet 1/ü.rm":
      '{"set":"r0 = 40","breakpoints":[{"line":2,"condition":"r0 > 5"}]}',
    "tickwork/1/browser/text/notes.txt": '""',
    "tickwork/1/browser/settings/notes.txt": "{}",
    "tickwork/1/preferences/tabs/browser": '{"open":["notes.txt","sheet 1/ü.rm"],"active":"sheet 1/ü.rm"}',
  });
  await page.goto(workbench.address);
  await expect(page.locator(".file-tab")).toHaveText(["notes.txt", "ü.rm"]);
  await workbench.clickButton("Run");
  await workbench.expectValue("r0", "41");
});
