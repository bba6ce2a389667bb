import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { runInstalled, serveStaticFiles, startServeCommand } from "./servers";
import { expect, test, Workbench } from "./workbench";

// The certificate of the HTTPS server is self-signed.
test.use({ serviceWorkers: "allow", ignoreHTTPSErrors: true });

// The loop is long enough to run natively.
const PROGRAM = {
  name: "p.ourMIPS",
  text: `addi zero t0 1\n${"add t0 t0 t0\n".repeat(21)}addi zero t1 0\nnext: xor t1 t0 t1\nsubi t0 t0 1\nbgt t0 zero next\nsysout t1\nsysterm`,
};

const waitUntilControlled = (page: Page) => page.waitForFunction(() => navigator.serviceWorker.controller);

const listStoredUrls = (page: Page) =>
  page.evaluate(async () => {
    const stores = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
    return (await Promise.all(stores.map((cache) => cache.keys()))).flat().map((request) => request.url);
  });

/** Makes the browser look for a new worker, and returns that worker's state after its installation. */
const updateWorker = (page: Page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing ?? registration.waiting;
    if (worker?.state === "installing") {
      await new Promise((resolve) => worker.addEventListener("statechange", resolve));
    }
    return worker?.state;
  });

async function expectProgramToRun(workbench: Workbench) {
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText(String(2 ** 21));
}

/** Turns the site in `directory` into another version, whose main script has the returned path. */
function renameMainScript(directory: string): string {
  const oldName = readdirSync(join(directory, "assets")).find((name) => /^workbench-.*\.js$/.test(name));
  const newName = "workbench-VERSION2.js";
  renameSync(join(directory, `assets/${oldName}`), join(directory, "assets", newName));
  for (const path of ["index.html", "service-worker.js"].map((name) => join(directory, name))) {
    const text = readFileSync(path, "utf8").replaceAll(String(oldName), newName);
    writeFileSync(path, text.replace('version:"', 'version:"2'));
  }
  return `assets/${newName}`;
}

test("a site under a subpath works offline, and is updated only as a whole", async ({ page }, testInfo) => {
  const directory = testInfo.outputPath("course/tickwork");
  runInstalled("tickwork", "site", directory);
  const server = await serveStaticFiles(testInfo.outputPath(), { "Cache-Control": "no-store" });
  const workbench = new Workbench(page, `${server.origin}/course/tickwork/`);
  const mainScript = page.locator("script[type=module]");
  try {
    await workbench.openFiles(PROGRAM);
    await waitUntilControlled(page);
    const firstUrls = await listStoredUrls(page);

    const newScript = renameMainScript(directory);
    const content = readFileSync(join(directory, newScript));
    writeFileSync(join(directory, newScript), content.subarray(0, 1000));
    expect(await updateWorker(page)).toBe("redundant");
    expect(await listStoredUrls(page)).toEqual(expect.not.arrayContaining([workbench.address + newScript]));
    expect(await listStoredUrls(page)).toEqual(expect.arrayContaining(firstUrls));

    writeFileSync(join(directory, newScript), content);
    expect(await updateWorker(page)).toBe("installed");
    // The open page may still need any file of its own version.
    expect(await listStoredUrls(page)).toEqual(expect.arrayContaining(firstUrls));
    server.close();
    await page.reload();
    await expect(mainScript).toHaveAttribute("src", newScript);
    await expectProgramToRun(workbench);
    await expect(page.locator(".node").first()).toBeVisible();

    // The new worker becomes active when the site's last page has closed.
    const context = page.context();
    await page.close();
    const nextPage = await context.newPage();
    await expect(async () => {
      await nextPage.goto("about:blank");
      await nextPage.goto(`${workbench.address}index.html?query`);
      const scripts = (await listStoredUrls(nextPage)).filter((url) => /workbench-.*\.js$/.test(url));
      expect(scripts).toEqual([workbench.address + newScript]);
    }).toPass();
  } finally {
    server.close();
    rmSync(directory, { recursive: true });
  }
});

test("a site under a subpath of an HTTPS server runs, shares and works offline @cross-browser", async ({
  page,
  site,
}) => {
  const server = await serveStaticFiles(site.directory, { "Cache-Control": "no-store" }, "https");
  const workbench = new Workbench(page, `${server.origin}/course/tools/`);
  try {
    await workbench.openFiles(PROGRAM);
    await expectProgramToRun(workbench);
    await workbench.clickButton("Share");
    await expect(workbench.getField("Link")).toHaveValue(new RegExp(`^${workbench.address}#v1=`));
    await waitUntilControlled(page);
  } finally {
    server.close();
  }
  await page.reload();
  await expectProgramToRun(workbench);
  await expect(page.locator(".node").first()).toBeVisible();
  // Python requests the assembler for MIPS32 synchronously.
  await workbench.openFiles({ name: "p.mips", text: "li $a0, 1234\nli $v0, 1\nsyscall\n" });
  await workbench.clickButton("Run");
  await expect(workbench.output).toContainText("1234");
});

test("the files of a served directory are never stored", async ({ page }, testInfo) => {
  const directory = testInfo.outputPath("homework");
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "p.rm"), "r1+\nhalt\n");
  const server = await startServeCommand(directory);
  const workbench = new Workbench(page, server.address);
  try {
    await page.goto(server.address);
    await waitUntilControlled(page);
    writeFileSync(join(directory, "p.rm"), "r2+\nhalt\n");
    await page.reload();
    await expect(workbench.editor).toContainText("r2+");
    expect((await listStoredUrls(page)).filter((url) => url.includes("/files/"))).toEqual([]);
  } finally {
    await server.close();
  }
  // Without its server, the page still belongs to the directory, and not to the browser's own workspace.
  await page.reload();
  await expect(page).toHaveTitle(/homework/);
});

test("Python starts from its snapshot, and replaces a damaged one", async ({ workbench, page }) => {
  const findSnapshot = async () => (await listStoredUrls(page)).find((url) => url.endsWith("/snapshot"));
  await workbench.openFiles(PROGRAM);
  await expect.poll(findSnapshot).toBeDefined();
  await page.reload();
  await expectProgramToRun(workbench);

  await page.evaluate(
    async (url) =>
      (await caches.open("tickwork-python-snapshots")).put(url, new Response("damaged snapshot")),
    String(await findSnapshot()),
  );
  await page.reload();
  await expect.poll(findSnapshot).toBeUndefined();
  await expect(() => expectProgramToRun(workbench)).toPass();
  await expect.poll(findSnapshot).toBeDefined();
});
