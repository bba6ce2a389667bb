// The page object for the workbench, and the fixtures that serve the output of `tickwork site` under a
// subpath.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { type Browser, test as base, expect, type Page } from "@playwright/test";
import { runInstalled, serveStaticFiles } from "./servers";
import { launchWebKit } from "./webkit";

export { expect };

export interface SharedFile {
  name: string;
  text: string;
  settings?: object;
}

export const createLinkFragment = (...files: SharedFile[]) =>
  `#v1=${deflateSync(JSON.stringify(files)).toString("base64url")}`;

export class Workbench {
  constructor(
    readonly page: Page,
    readonly address: string,
  ) {}

  get editor() {
    return this.page.locator(".pane-editor .cm-content");
  }

  get output() {
    return this.page.getByRole("log");
  }

  get alert() {
    return this.page.getByRole("alert").filter({ hasText: /./ });
  }

  get currentLine() {
    return this.page.locator(".line-current");
  }

  get step() {
    return this.page.locator(".timeline .steps");
  }

  /** Opens `files` through a share link. Without any, it opens the page as on a first visit. */
  async openFiles(...files: SharedFile[]) {
    await this.page.goto(this.address + (files.length ? createLinkFragment(...files) : ""));
    await expect(this.editor).toHaveAccessibleName(`The text of ${files[0]?.name ?? "multiply.ourMIPS"}`);
  }

  async openExample(title: string) {
    await this.clickButton("Examples");
    await this.page
      .locator(".tile", { has: this.page.getByText(title, { exact: true }) })
      .first()
      .click();
  }

  async getText() {
    return (await this.editor.locator(".cm-line").allTextContents()).join("\n");
  }

  /** Replaces the text of `editor`. Playwright's `fill` can lose its selection when the editor takes the focus. */
  async replaceText(text: string, editor = this.editor) {
    await editor.press("Control+a");
    await this.insertText(text);
  }

  /** Inserts `text` at the cursor. In Firefox, `keyboard.insertText` edits the DOM, which adds line breaks. */
  insertText(text: string) {
    return this.page.evaluate(
      (insertedText) => document.execCommand("insertText", false, insertedText),
      text,
    );
  }

  /** Clicks the first token whose text is `token`. */
  async clickToken(token: string) {
    await this.editor.locator("[class*=token-]").getByText(token, { exact: true }).first().click();
  }

  getButton(name: string) {
    return this.page.getByRole("button", { name, exact: true }).first();
  }

  clickButton(name: string) {
    return this.getButton(name).click();
  }

  getField(name: string) {
    return this.page.getByLabel(name, { exact: true });
  }

  async submitField(name: string, text: string) {
    await this.getField(name).fill(text);
    await this.page.keyboard.press("Enter");
  }

  async showPane(name: string) {
    await this.page.getByRole("tab", { name, exact: true }).click();
    return this.page.getByRole("tabpanel", { name, exact: true });
  }

  clickLineNumber(line: number, button: "left" | "right" = "left") {
    return this.page
      .locator(".cm-lineNumbers")
      .getByText(String(line), { exact: true })
      .first()
      .click({ button });
  }

  getValue(name: string) {
    return this.page
      .locator(".value", { has: this.page.locator(".value-name").getByText(name, { exact: true }) })
      .first();
  }

  expectStatus(text: string | RegExp) {
    return expect(this.page.locator(".status-text")).toHaveText(text);
  }

  expectValue(name: string, text: string) {
    return expect(this.getValue(name).locator(".value-text")).toHaveText(text);
  }
}

/** Browsers log each failed download, and WebKit logs the viewport key that only Android's browsers need. */
const HARMLESS_ERRORS = [/^Failed to load/, /^Viewport argument key "interactive-widget"/];

export const test = base.extend<
  { workbench: Workbench; expectedErrors: RegExp[] },
  { site: { directory: string; address: string } }
>({
  browser: [
    async ({ playwright, browserName }, use) => {
      const browserType = playwright[browserName];
      const browser = await (browserName === "webkit" ? launchWebKit(browserType) : browserType.launch());
      await use(browser as Browser);
      await browser.close();
    },
    { scope: "worker" },
  ],
  async context({ browser }, use) {
    const context = await browser.newContext();
    await use(context);
    await context.close();
  },
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright parses this pattern for the fixture's dependencies.
    async ({}, use) => {
      const directory = mkdtempSync(join(tmpdir(), "tickwork-"));
      runInstalled("tickwork", "site", join(directory, "course", "tools"));
      const server = await serveStaticFiles(directory);
      await use({ directory, address: `${server.origin}/course/tools/` });
      server.close();
      rmSync(directory, { recursive: true });
    },
    { scope: "worker" },
  ],
  workbench: ({ page, site }, use) => use(new Workbench(page, site.address)),
  // Fails a test if the page reports an error that matches no pattern in this list, or sends a request to
  // another host. A test that provokes an error adds its pattern.
  expectedErrors: [
    async ({ context }, use) => {
      const violations: string[] = [];
      const expectedErrors = [...HARMLESS_ERRORS];
      context.on("weberror", (error) => violations.push(String(error.error().stack)));
      context.on("console", (message) => {
        if (message.type() === "error") violations.push(message.text());
      });
      context.on("request", (request) => {
        if (!/^(blob:)?https?:\/\/127\.0\.0\.1:/.test(request.url())) violations.push(request.url());
      });
      await use(expectedErrors);
      expect(violations.filter((text) => !expectedErrors.some((pattern) => pattern.test(text)))).toEqual([]);
    },
    { auto: true },
  ],
});
