// The browser side of bench/web.py. It reads a job as JSON, drives the page, and prints durations in
// seconds. Timestamps are taken inside the page, so that they exclude Playwright's latency.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { findBrowser } from "./browsers.mjs";

const { address, source, input } = await json(process.stdin);
const browser = await chromium.launch({ executablePath: findBrowser("chromium") });
const page = await browser.newPage();
// Wait until the browser's own start-up work has finished.
await page.goto(`${address}served.json`);
await sleep(2000);

/** Waits for an element that matches `selector`, and returns the time since navigation in seconds. */
const waitForElement = (selector) =>
  page.evaluate(
    (targetSelector) =>
      new Promise((resolve) => {
        const observer = new MutationObserver(checkForElement);
        function checkForElement() {
          if (!document.querySelector(targetSelector)) return;
          observer.disconnect();
          resolve(performance.now() / 1000);
        }
        observer.observe(document, { subtree: true, childList: true, attributeFilter: ["class"] });
        checkForElement();
      }),
    selector,
  );

const clickButton = (label) =>
  page.evaluate((buttonLabel) => {
    document.querySelector(`button[aria-label="${buttonLabel}"]`).click();
    return performance.now() / 1000;
  }, label);

/** Returns the seconds from a click on the button `label` until an element matches `selector`. */
async function timeButton(label, selector) {
  const [endTime, startTime] = await Promise.all([waitForElement(selector), clickButton(label)]);
  return endTime - startTime;
}

async function timeStartup() {
  await page.goto(address, { waitUntil: "commit" });
  const editor = await waitForElement(".cm-content[contenteditable=true]");
  await clickButton("Run");
  await waitForElement(".prompt");
  await page.getByLabel("Input", { exact: true }).fill("6 7");
  await clickButton("Send");
  return { editor, firstRun: await waitForElement(".stop-message.halted") };
}

/** Times the start of a second visit, in a workspace that is empty again. */
async function timeRepeatVisit() {
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await page.goto(`${address}served.json`);
  await page.evaluate(() => localStorage.clear());
  await sleep(2000);
  return (await timeStartup()).firstRun;
}

async function loadProgram(text, sanitize) {
  await page.getByLabel("The text of").fill(text);
  await page.getByLabel("Settings").click();
  await page.getByLabel("Prepared input").fill(input);
  await page.getByLabel("Sanitizer").setChecked(sanitize);
  await page.getByLabel("Close").click();
  await sleep(1000);
}

async function timeRun(sanitize) {
  await loadProgram(source, sanitize);
  const seconds = await timeButton("Run", ".stop-message.halted");
  return { seconds, output: await page.locator(".console-text .output").textContent() };
}

/** Returns the latency of Pause in an infinite output loop, until the editor marks the current line. */
async function timePause() {
  await loadProgram("addi zero t0 0\nagain: sysout t0\naddi t0 t0 1\njmp again", true);
  await clickButton("Run");
  await sleep(1500);
  return timeButton("Pause", ".line-current");
}

const times = {
  ...(await timeStartup()),
  repeatRun: await timeRepeatVisit(),
  sanitized: await timeRun(true),
  plain: await timeRun(false),
  pause: await timePause(),
};
console.log(JSON.stringify(times));
await browser.close();
