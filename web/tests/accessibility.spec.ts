import type { Page } from "@playwright/test";
import { expectAccessible } from "./axe";
import { expect, test } from "./workbench";

const PANES = [
  "Problems",
  "Tests",
  "Console",
  "Memory",
  "Breakpoints",
  "State",
  "Listing",
  "Reference",
  "Gödel",
  "Lexer",
  "Graph",
];
const SCREENS = {
  "light theme": { colorScheme: "light" },
  "dark theme @chromium-only": { colorScheme: "dark" },
  phone: { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true },
  "200% zoom": { viewport: { width: 640, height: 360 }, deviceScaleFactor: 2 },
} as const;

async function expectControlsInView(page: Page) {
  for (const control of await page.locator(".header .button:visible, .timeline .button").all()) {
    await expect(control).toBeInViewport({ ratio: 1 });
  }
}

async function expectControlsNotCollapsed(page: Page) {
  const minWidths = { ".pane select, .pane input[type=text]": 64, ".timeline input": 160 };
  for (const [selector, minWidth] of Object.entries(minWidths)) {
    for (const control of await page.locator(selector).filter({ visible: true }).all()) {
      expect((await control.boundingBox())?.width, selector).toBeGreaterThanOrEqual(minWidth);
    }
  }
}

for (const [name, screen] of Object.entries(SCREENS)) {
  test.describe(name, () => {
    test.use(screen);

    test("every pane and dialog can be reached, and axe finds nothing serious", async ({
      workbench,
      page,
    }) => {
      await workbench.openFiles();
      await workbench.openExample("An exercise");
      await workbench.showPane("Tests");
      await workbench.clickButton("Run the tests");
      await workbench.clickButton("Debug twelve and eighteen");
      await expect(workbench.output).toContainText("the case does not expect");
      await workbench.clickButton("Step back");
      await workbench.clickLineNumber(
        Number(await page.locator(".cm-lineNumbers .cm-gutterElement").last().innerText()) - 1,
      );
      await expectControlsInView(page);
      for (const pane of PANES) {
        await expect((await workbench.showPane(pane)).locator(".pane > *").first()).toBeVisible();
        await expectControlsNotCollapsed(page);
        await expectAccessible(page);
      }
      for (const dialog of ["Examples", "Files", "Settings", "Share", "Panes, theme and help"]) {
        await workbench.clickButton(dialog);
        await expect(page.locator("dialog, :popover-open")).toBeVisible();
        await expectAccessible(page);
        await page.keyboard.press("Escape");
      }
    });
  });
}

test("the debugger works by keyboard alone, and announces the current line", async ({ workbench, page }) => {
  async function tabToControl(name: string | RegExp) {
    const target = page.locator(":focus").and(page.getByLabel(name).or(page.getByRole("button", { name })));
    for (let presses = 0; !(await target.count()); presses++) {
      expect(presses).toBeLessThan(60);
      await page.keyboard.press("Escape");
      await page.keyboard.press("Tab");
    }
  }
  await workbench.openFiles({ name: "p.ourMIPS", text: "sysin t0\nadd t0 t0 t1\nsysout t1\nsysterm\n" });
  await tabToControl("The text of");
  for (const key of ["ArrowDown", "ArrowDown", "F9", "Control+Enter"]) await page.keyboard.press(key);
  await expect(workbench.getField("Input")).toBeFocused();
  await page.keyboard.type("4\n");
  await expect(page.locator(".status")).toHaveText("Paused, at line 3: breakpoint");
  await page.keyboard.press("F7");
  await expect(page.locator(".status")).toHaveText("Paused, at line 2");
  await tabToControl(/^zero/);
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "at" })).toBeVisible();
});
