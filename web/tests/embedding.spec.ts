import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectAccessible } from "./axe";
import { DOUBLING_PROGRAMS } from "./programs";
import { PROJECT_DIRECTORY, serveStaticFiles } from "./servers";
import { test as base, expect } from "./workbench";

/** Opens a course's page, which is on another origin than tickwork.js. */
const test = base.extend<{ visitPage: (body: string) => Promise<void> }>({
  async visitPage({ page, site }, use, info) {
    const directory = info.outputPath("course");
    mkdirSync(directory);
    const tickworkServer = await serveStaticFiles(site.directory, { "Access-Control-Allow-Origin": "*" });
    const courseServer = await serveStaticFiles(directory);
    await use(async (body) => {
      // The strictest policy that the manual allows, with the page's own scripts.
      const scripts = `script-src 'unsafe-inline' 'wasm-unsafe-eval' ${tickworkServer.origin}`;
      const policy = `default-src 'self'; style-src 'unsafe-inline'; ${scripts}; connect-src ${tickworkServer.origin}; worker-src blob: ${tickworkServer.origin}`;
      const head = `<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${policy}">`;
      const html = `<!doctype html><html lang="en">${head}<title>Notes</title>${body}`;
      writeFileSync(
        join(directory, "index.html"),
        html.replace("SCRIPT", `${tickworkServer.origin}/course/tools/tickwork.js`),
      );
      await page.goto(courseServer.origin);
    });
    tickworkServer.close();
    courseServer.close();
  },
});

test("all four machines share one Python, which loads when it is needed @cross-browser", async ({
  page,
  visitPage,
}) => {
  const machines = DOUBLING_PROGRAMS.map(
    ({ machine, lines }) =>
      `<tickwork-machine machine="${machine}">\n    ${lines.join("\n    ")}\n  </tickwork-machine>`,
  );
  await visitPage(`<script type="module" src="SCRIPT"></script>${machines.join("")}`);
  await expect(page.locator(".cm-content")).toHaveCount(4);
  expect([page.workers().length, page.frames().length]).toEqual([0, 1]);

  for (const { machine, lines, input } of DOUBLING_PROGRAMS) {
    const element = page.locator(`[machine=${machine}]`);
    const clickButton = (name: string) => element.getByRole("button", { name, exact: true }).click();
    expect(await element.locator(".cm-line").allTextContents()).toEqual(lines);
    await clickButton("Run");
    if (input) {
      await element.getByLabel("Input", { exact: true }).fill(input);
      await clickButton("Send");
    }
    await expect(element.getByRole("log")).toContainText("42");
    await clickButton("Plot");
    await clickButton("Step");
    await expect(element.locator(".node.current")).toBeVisible();
    await expect(element.locator(".token-number").first()).toBeVisible();
  }
  expect(page.workers().filter((worker) => worker.url().startsWith("blob:"))).toHaveLength(2);
  await expectAccessible(page);
});

test("an embedded machine is edited, and an infinite loop in one does not block the others", async ({
  page,
  visitPage,
}) => {
  await visitPage(`<script type="module" src="SCRIPT"></script>
    <tickwork-machine id="a" machine="ourmips">l: sysout zero\njmp l</tickwork-machine>
    <tickwork-machine id="b" set="r1=5">r1+ -> nowhere</tickwork-machine>
    <tickwork-machine id="c" machine="mips"></tickwork-machine>`);
  const a = page.locator("#a");
  const b = page.locator("#b");
  await expect(page.locator("#c pre")).toContainText("the choices are");
  await a.getByRole("button", { name: "Run" }).click();
  await b.getByRole("button", { name: "Run" }).click();
  await expect(b.getByRole("log")).toContainText("nowhere");
  await b.getByRole("textbox").fill("r1+\nhalt");
  await b.getByRole("textbox").press("Control+Enter");
  await expect(b.getByRole("log")).toContainText("r1 = 6");
  await a.getByRole("button", { name: "Pause" }).click();
  await expect(a.getByRole("status")).toContainText("Paused");
});

test("run and plot prepend their results, as those of register-machine.js do", async ({
  page,
  visitPage,
}) => {
  await visitPage(`<textarea id="source">init b 2\nl: trace b- -> , end\na+ -> l\nend: halt "<b>done</b>"</textarea>
    <button id="go">Run</button><button id="draw">Plot</button><button id="small">Small</button><div id="out"></div>
    <script type="module">
      import { run, plot } from "SCRIPT";
      go.onclick = () => run(source, out);
      draw.onclick = () => plot(source, out);
      small.onclick = () => plot(source, out, "200px");
    </script>`);
  const latest = page.locator("#out > hr:first-child + div");
  await page.click("#go");
  await expect(latest).toHaveText(
    /b- was 2\s+.*was 1\s+.*was 0\s+<b>done<\/b>, after 5 steps\s+a = 2\s+b = 0/,
  );
  await page.click("#draw");
  await expect(latest.locator("svg")).toHaveCSS("height", "697px");
  await page.click("#small");
  await expect(latest.locator("svg")).toHaveCSS("height", "200px");
  await page.fill("#source", "a+ -> missing");
  for (const button of ["#go", "#draw"]) {
    await page.click(button);
    await expect(latest).toContainText(/:1:7: error: .*missing/);
  }
  await expect(page.locator("#out > hr")).toHaveCount(5);
  await expect(page.locator("#out > :last-child")).toContainText("a = 2");
  await expect(page.locator("#out b")).toHaveCount(0);
});

const SCRIPT_TAG = '<script type="module" src="SCRIPT"></script>';

test("typing does not trigger the host page's shortcuts, and its styles are not inherited", async ({
  page,
  visitPage,
}) => {
  await visitPage(`${SCRIPT_TAG}<output id="keys"></output>
    <script>onkeydown = onkeyup = onkeypress = (event) => keys.append(event.key)</script>
    <div dir="rtl" style="text-transform: uppercase; word-spacing: 9px; text-shadow: 1px 1px red">
    <tickwork-machine machine="ourmips"></tickwork-machine></div>`);
  await page.getByRole("textbox").pressSequentially("addi zero t0 7\nsysterm");
  await page.getByRole("button", { name: "Run" }).press("Space");
  await expect(page.getByRole("status").last()).toContainText("Halted");
  await expect(page.locator(".value", { hasText: "t0" })).toContainText("t0 7");
  await expect(page.locator("#keys")).toBeEmpty();
  await page.keyboard.press("ArrowRight");
  await expect(page.locator("#keys")).toContainText("ArrowRight");
  const expectedStyles = {
    "text-transform": "none",
    "word-spacing": "0px",
    "text-shadow": "none",
    direction: "ltr",
  };
  for (const [property, value] of Object.entries(expectedStyles)) {
    await expect(page.locator(".cm-line").first()).toHaveCSS(property, value);
  }
});

test("an abbreviated number can be shown in full", async ({ page, visitPage }) => {
  const number = (7n ** 400n).toString();
  await visitPage(`${SCRIPT_TAG}<tickwork-machine id="paused" set="r1=7^400">r0+\nhalt</tickwork-machine>
    <tickwork-machine id="halted" set="r1=7^400">halt</tickwork-machine>
    <tickwork-machine id="stack" machine="stack">[:push, ${number}]</tickwork-machine>`);
  for (const [id, button] of Object.entries({ paused: "Step", halted: "Run", stack: "Run" })) {
    const machine = page.locator(`#${id}`);
    await machine.getByRole("button", { name: button }).click();
    await machine.getByText("Show long values in full").click();
    await expect(machine.locator(".full-values pre")).toContainText(`= ${number}`);
  }
});

test("with `storage`, a saved game survives a reload", async ({ page, visitPage }) => {
  const source = readFileSync(join(PROJECT_DIRECTORY, "examples/nip/lighthouse.nip"), "utf8");
  const escapedSource = source.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  await visitPage(`${SCRIPT_TAG}
    <tickwork-machine id="game" machine="nip" storage="game">${escapedSource}</tickwork-machine>
    <tickwork-machine id="other" machine="nip" storage>${escapedSource}</tickwork-machine>`);
  async function playCommand(id: string, command: string) {
    const machine = page.locator(`#${id}`);
    await machine.getByRole("button", { name: "Run" }).click();
    await machine.getByLabel("Input", { exact: true }).fill(command);
    await page.keyboard.press("Enter");
    return machine.getByRole("log");
  }
  await expect(await playCommand("game", "save")).toContainText("Saved.");
  await expect.poll(() => page.evaluate(() => localStorage.length)).toBe(1);
  await page.reload();
  await expect(await playCommand("other", "restore")).toContainText("There is no saved game.");
  await expect(await playCommand("game", "restore")).toContainText(/restore\s+The quay/);
});

test("a failed download is reported, and Run retries it", async ({
  page,
  context,
  visitPage,
  expectedErrors,
}) => {
  expectedErrors.push(/CORS request did not succeed/);
  await context.route("**/*.wasm", (route) => route.abort());
  await visitPage(`${SCRIPT_TAG}<tickwork-machine>r1+\nhalt</tickwork-machine>`);
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("log")).toContainText("Python could not be loaded");
  await context.unrouteAll();
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("log")).toContainText("r1 = 1");

  await context.route("**/Machine-*.js", (route) => route.abort());
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("reload the page");
});
