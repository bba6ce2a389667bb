import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import { findBrowser } from "./tools/browsers.mjs";

export default defineConfig({
  testDir: "tests",
  forbidOnly: true,
  fullyParallel: true,
  reporter: "dot",
  // Simulated input can race with a browser on a loaded machine. A test that needs its retry is listed as flaky.
  retries: 1,
  // Python takes seconds to start on a loaded machine. Speed is measured by the benchmark, not here.
  timeout: 180_000,
  expect: { timeout: 40_000 },
  use: {
    actionTimeout: 40_000,
    // A service worker would bypass the routes of a test. `offline.spec.ts` allows it.
    serviceWorkers: "block",
    viewport: { width: 1360, height: 820 },
  },
  projects: [
    {
      name: "chromium",
      use: {
        // `ignoreHTTPSErrors` does not cover a service worker's script, which a test serves with its own certificate.
        launchOptions: { executablePath: findBrowser("chromium"), args: ["--ignore-certificate-errors"] },
      },
    },
    {
      name: "firefox",
      // The tests in this directory use no browser.
      testIgnore: "workspace/**",
      // Playwright has no touch, color scheme, drag and drop, directory upload or heap size in Firefox.
      grepInvert: /@chromium-only/,
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: {
          executablePath: join(import.meta.dirname, "tools/firefox.mjs"),
          // Firefox then refuses every connection that leaves the machine.
          env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" },
          firefoxUserPrefs: { "services.settings.server": "data:,#remote-settings-dummy/v1" },
        },
      },
    },
    // Its remote inspector has no downloads, file choosers or second tabs, which many other tests need.
    { name: "webkit", grep: /@cross-browser/, use: { browserName: "webkit" } },
  ],
});
