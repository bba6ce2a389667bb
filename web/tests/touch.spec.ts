// The workbench on a phone, operated by taps alone.
import { expectAccessible } from "./axe";
import { expect, test } from "./workbench";

test.use({ viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true });

test("a program is run and debugged by touch @chromium-only", async ({ workbench, page }) => {
  await workbench.openFiles({ name: "p.ourMIPS", text: "sysin t0\nadd t0 t0 t1\nsysout t1\nsysterm\n" });
  await page.locator(".cm-lineNumbers").getByText("3", { exact: true }).tap();
  await workbench.getButton("Run").tap();
  await workbench.getField("Input").fill("21");
  await workbench.getButton("Send").tap();
  await expect(workbench.currentLine).toHaveText("sysout t1");
  await page.getByRole("tab", { name: "State" }).tap();
  await workbench.expectValue("t1", "42");
  await workbench.getButton("Step back").tap();
  await expect(workbench.currentLine).toHaveText("add t0 t0 t1");
  await workbench.getValue("t0").tap();
  await expect(page.getByRole("dialog", { name: "t0" })).toContainText("0x15");
});

test("a game is played with the keypad, and a tapped pixel is traced @chromium-only", async ({
  workbench,
  page,
}) => {
  await workbench.openFiles();
  await workbench.getButton("Examples").tap();
  await page.locator(".tile", { hasText: "Breakout" }).tap();
  await workbench.getButton("Run").tap();
  const canvas = page.locator(".screen canvas");
  await expect(canvas).toBeInViewport({ ratio: 1 });
  await expect(workbench.getButton("Left")).toBeInViewport({ ratio: 1 });
  // Only the paddle reaches the left end of its row.
  const readPaddleRed = () =>
    canvas.evaluate(
      (element: HTMLCanvasElement) => element.getContext("2d")?.getImageData(20, 242, 1, 1).data[0],
    );
  await expect.poll(readPaddleRed).toBe(0x10);
  await workbench.getButton("Left").tap();
  await expect.poll(readPaddleRed).not.toBe(0x10);
  await workbench.getButton("Pause").tap();
  await workbench.expectStatus("Paused");
  await expectAccessible(page);
  await canvas.tap({ position: { x: 20, y: 40 } });
  await expect(workbench.currentLine).toContainText("sw ");
  await expect(workbench.getButton("Play from here")).toBeInViewport({ ratio: 1 });
});

test("the pipeline's current cycle is in view @chromium-only", async ({ workbench }) => {
  await workbench.openFiles({
    name: "a.mips",
    text: "li $t0, 4\nloop: addiu $t0, $t0, -1\nbnez $t0, loop\nnop",
  });
  await workbench.getButton("Run").tap();
  await workbench.expectStatus("Halted");
  const pane = await workbench.showPane("Pipeline");
  await workbench.getButton("Turn on").tap();
  await expect(pane.locator(".cycle")).toHaveText("Cycle 20");
  await expect(pane.locator("[data-cursor]")).toBeInViewport();
});
