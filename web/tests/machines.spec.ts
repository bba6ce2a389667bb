import { DOUBLING_PROGRAMS } from "./programs";
import { expect, test, Workbench } from "./workbench";

for (const { machine, name, lines, text, input, loop } of DOUBLING_PROGRAMS) {
  test(`${machine}: edit, fix, run, break, step back, reload and share`, async ({
    workbench,
    page,
    browser,
  }) => {
    await workbench.openFiles();
    await workbench.clickButton("New file");
    await workbench.submitField("Name", name);
    await expect(workbench.editor).toHaveAccessibleName(`The text of ${name}`);
    await workbench.replaceText(text.replace(/again$/m, "agian"));
    await workbench.clickButton("Run");
    await expect(workbench.output).toContainText("did you mean `again`?");
    await (await workbench.showPane("Problems")).getByRole("button", { name: "Write “again”" }).click();
    await expect(page.getByText("No problems in")).toBeVisible();
    expect(await workbench.getText()).toBe(text);

    await workbench.clickButton("Run");
    if (input) await workbench.submitField("Input", input);
    await workbench.expectStatus("Halted");
    await expect(workbench.output).toContainText("42");

    await workbench.clickLineNumber(loop.line);
    await workbench.clickButton("Run");
    if (input) await workbench.submitField("Input", input);
    await expect(workbench.currentLine).toHaveText(lines[loop.line - 1] as string);
    await workbench.expectValue(loop.total, "2");
    await workbench.clickButton("Continue");
    await workbench.expectValue(loop.total, "4");
    await expect(workbench.getValue(loop.total)).toHaveClass(/changed/);
    await workbench.clickButton("Step back");
    await expect(workbench.currentLine).toHaveText(lines[loop.line - 2] as string);
    await workbench.clickButton("Run backwards");
    await workbench.expectValue(loop.total, "2");

    await workbench.clickLineNumber(loop.line, "right");
    await workbench.submitField("Condition", loop.condition);
    await page.reload();
    await expect.poll(() => workbench.getText()).toBe(text);
    await workbench.clickButton("Share");
    const link = await workbench.getField("Link").inputValue();

    const recipient = new Workbench(await browser.newPage(), link);
    await recipient.page.goto(link);
    await recipient.clickButton("Run");
    if (input) await recipient.submitField("Input", input);
    await recipient.expectValue(loop.total, "10");
    await recipient.page.close();
  });
}

// The example for the debugging tutorial deliberately reads an uninitialized word, and a game never ends.
const SPECIAL_STATUSES: Record<string, string> = { Largest: "Uninitialized value", Breakout: "Running" };

test("every example runs", async ({ workbench, page }) => {
  await workbench.openFiles();
  await workbench.clickButton("Examples");
  const count = await page.locator(".tile").count();
  expect(count).toBeGreaterThan(15);
  for (let index = 0; index < count; index++) {
    const tile = page.locator(".tile").nth(index);
    const title = await tile.locator("strong").innerText();
    await tile.click();
    await workbench.clickButton("Run");
    await workbench.expectStatus(SPECIAL_STATUSES[title] ?? /Halted|Waiting for input/);
    await workbench.clickButton("Examples");
  }
});

test("the adventure can be played, saved and restored", async ({ workbench }) => {
  await workbench.openFiles();
  await workbench.openExample("The Lighthouse");
  await workbench.clickButton("Run");
  for (const command of ["north", "save", "south", "restore"]) await workbench.submitField("Input", command);
  await expect(workbench.output).toContainText(/> restore\n.*foot of the tower/i);
  await workbench.clickButton("End input");
  await workbench.expectStatus("Halted");
});

test("HTML from a program stays text", async ({ workbench, page }) => {
  const html = "<img src=x onerror=alert(1)>";
  await workbench.openFiles({ name: `${html}.rm`, text: `trace r1+\nhalt "${html}"\n` });
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText(html);
  await expect(page.locator(".graph-viewport")).toContainText(html);
  await expect((await workbench.showPane("Listing")).getByRole("table")).toContainText(html);
  await workbench.openFiles({ name: "p.asm", text: `main:\npush "${html}"\ndup\nint 0\nret\n` });
  await workbench.clickButton("Run");
  await expect(workbench.output.locator(".output")).toHaveText(html);
  await expect(workbench.getValue("top")).toContainText(html);
  await expect(page.locator("img[src=x], image")).toHaveCount(0);
});
