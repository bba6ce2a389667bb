import type { Route } from "@playwright/test";
import { expect, test } from "./workbench";

const respondWithHtml = (route: Route) => route.fulfill({ contentType: "text/html", body: "<p>Sign in</p>" });
const respondWithNotFound = (route: Route) => route.fulfill({ status: 404 });

test("each failed download is reported, and Run recovers from it", async ({
  workbench,
  page,
  context,
  expectedErrors,
}) => {
  expectedErrors.push(/^Loading Worker from/, /invalid zip data/);
  const failures = [
    ["pyodide.asm.wasm", respondWithNotFound],
    ["pyodide.asm.wasm", respondWithHtml],
    ["pyodide.asm.js", respondWithNotFound],
    ["pyodide-lock.json", respondWithHtml],
    ["python_stdlib.zip", respondWithNotFound],
    ["packages.zip", respondWithHtml],
    ["python.worker-*.js", respondWithNotFound],
  ] as const;
  await context.route("**/graphviz.worker-*.js", respondWithNotFound);
  await context.route("**/*.wasm", respondWithNotFound, { times: 1 });
  await workbench.openFiles({ name: "p.rm", text: "r1+\nhalt\n" });
  await workbench.expectStatus("Python failed");
  for (const [fileName, respond] of failures) {
    await context.route(`**/${fileName}`, respond);
    await page.keyboard.press("Control+Enter");
    await expect(workbench.output, fileName).toContainText("Python could not be loaded");
    await workbench.expectStatus("Python failed");
    await context.unroute(`**/${fileName}`);
  }

  // A wrong content type is no failure.
  await context.route("**/*.wasm", async (route) =>
    route.fulfill({ response: await route.fetch(), contentType: "application/octet-stream" }),
  );
  await page.keyboard.press("Control+Enter");
  await expect(workbench.output).toContainText("r1 = 1");
  await expect(page.locator("[class*=token-]").first()).toBeVisible();

  await expect(page.locator(".graph-error")).toContainText("Graphviz did not load");
  await context.unroute("**/graphviz.worker-*.js");
  await workbench.clickButton("Try again");
  await expect(page.locator(".node").first()).toBeVisible();
});
