// The browser side of bench/display.py. It reads a job as JSON, runs its program, and prints the number of
// frames per second. The page draws a frame only if the picture has changed.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { findBrowser } from "./browsers.mjs";

/** By then the JIT compiler has compiled the main loop. */
const WARM_UP_MS = 6000;
const MEASUREMENT_MS = 4000;
/** A little less than the paddle of Breakout takes to cross the screen, so that it never stands still. */
const KEY_INTERVAL_MS = 1250;

const { link, keys } = await json(process.stdin);
const browser = await chromium.launch({ executablePath: findBrowser("chromium") });
// The service worker would download the site during the measurement.
const page = await browser.newPage({ serviceWorkers: "block" });
await page.goto(link);
await page.getByRole("button", { name: "Run", exact: true }).click();
await page.locator(".screen canvas").waitFor();
let keyCount = 0;
const keyTimer = setInterval(
  () => keys && page.keyboard.press(keys[keyCount++ % keys.length]),
  KEY_INTERVAL_MS,
);
await sleep(WARM_UP_MS);

const framesPerSecond = await page.locator(".screen canvas").evaluate(async (canvas, durationMs) => {
  const context = canvas.getContext("2d");
  const putImageData = context.putImageData.bind(context);
  let frameCount = 0;
  context.putImageData = (...parameters) => {
    frameCount++;
    putImageData(...parameters);
  };
  const startTime = performance.now();
  await new Promise((resolve) => setTimeout(resolve, durationMs));
  return (1000 * frameCount) / (performance.now() - startTime);
}, MEASUREMENT_MS);
clearInterval(keyTimer);
console.log(framesPerSecond);
await browser.close();
