import { expect, test } from "./workbench";

const TEXT =
  "macro twice r\nadd r r r\nendmacro\naddi zero t0 0x10\nagain:   twice t0\nbgt t0 zero again\nsysterm\n";

test("hover, references, rename, definition, completion and formatting work", async ({ workbench, page }) => {
  await workbench.openFiles({ name: "p.ourMIPS", text: TEXT });
  await workbench.editor.locator(".token-number").hover();
  await expect(page.locator(".cm-tooltip")).toContainText("16");

  await workbench.clickToken("again");
  await page.keyboard.press("Control+Shift+B");
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveCount(2);
  await page.keyboard.press("Escape");
  await page.keyboard.press("F2");
  await workbench.submitField("New name", "twice t0");
  await expect(workbench.alert).toBeVisible();
  await workbench.submitField("New name", "round");
  await expect.poll(() => workbench.getText()).toBe(TEXT.replaceAll("again", "round"));

  await workbench.editor
    .locator(".token-macro")
    .last()
    .click({ modifiers: ["Control"] });
  await expect(page.locator(".cm-activeLine")).toHaveText("macro twice r");

  await page.keyboard.press("Control+End");
  await page.keyboard.type("jm");
  await expect(page.getByRole("option", { selected: true, name: /^jmp/ })).toBeVisible();
  await page.keyboard.type("p ");
  await expect(page.locator(".cm-tooltip mark")).toBeVisible();
  await page.keyboard.type("ro");
  await page.getByRole("option", { name: /^round/ }).click();
  await page.keyboard.press("Control+Shift+F");
  await expect.poll(() => workbench.getText()).toMatch(/\n +jmp round\n$/);
});

test("the dialect decides what is an error", async ({ workbench, page }) => {
  await workbench.openFiles({ name: "p.ourMIPS", text: TEXT });
  await workbench.clickButton("Settings");
  await workbench.getField("Dialect").selectOption("yapjoma");
  await page.keyboard.press("Escape");
  await expect(await workbench.showPane("Problems")).toContainText("macro-end=mend");
});

test("no shortcut consumes a character that AltGr types on a German keyboard", async ({ workbench }) => {
  await workbench.openFiles({ name: "p.ourMIPS", text: TEXT });
  const keys = { "@": 81, "€": 69, "{": 55, "[": 56, "]": 57, "}": 48, "\\": 219, "~": 187, "|": 226, µ: 77 };
  // Windows reports AltGr as Ctrl and Alt. Ctrl+A shows that a shortcut would be noticed.
  const presses = [
    ...Object.entries(keys).map(([key, keyCode]) => ({ key, keyCode, altKey: true })),
    { key: "a" },
  ];
  const consumedPresses = await workbench.editor.evaluate(
    (editor, allPresses) =>
      allPresses.filter(
        (keyPress) =>
          !editor.dispatchEvent(
            new KeyboardEvent("keydown", { ...keyPress, ctrlKey: true, bubbles: true, cancelable: true }),
          ),
      ),
    presses,
  );
  expect(consumedPresses).toEqual([{ key: "a" }]);
});
