#!/usr/bin/env node
// Starts an ordinary Firefox for Playwright, behind a relay for its WebDriver BiDi connection. Playwright
// expects two recent additions to that protocol, which the relay supplies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { WebSocket, WebSocketServer } from "ws";
import { findBrowser } from "./browsers.mjs";

/** Playwright sends this command for every context. Without it, the color scheme is always light. */
const UNSUPPORTED_METHOD = "emulation.setMediaFeaturesOverride";
const LISTENING_PREFIX = "WebDriver BiDi listening on ";

/** Returns the JSON `message` with an id for its download, if it reports one. Playwright ignores it otherwise. */
function addDownloadId(message) {
  const event = JSON.parse(message);
  if (event.method?.startsWith("browsingContext.download")) event.params.download ??= event.params.url;
  return JSON.stringify(event);
}

/** Starts a relay to the BiDi server at `firefoxUrl`, and returns the relay's URL. */
async function startRelay(firefoxUrl) {
  const upstream = new WebSocket(`${firefoxUrl}/session`);
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await Promise.all([once(upstream, "open"), once(server, "listening")]);
  server.once("connection", (client) => {
    upstream.on("message", (message) => client.send(addDownloadId(message)));
    client.on("message", (message) => {
      const { id, method } = JSON.parse(message);
      if (method === UNSUPPORTED_METHOD) client.send(JSON.stringify({ type: "success", id, result: {} }));
      else upstream.send(String(message));
    });
  });
  return `ws://127.0.0.1:${server.address().port}`;
}

const firefox = spawn(findBrowser("firefox"), process.argv.slice(2), {
  stdio: ["ignore", "inherit", "pipe"],
});
firefox.on("exit", (exitCode) => process.exit(exitCode ?? 1));
for await (const line of createInterface(firefox.stderr)) {
  const isListening = line.startsWith(LISTENING_PREFIX);
  console.error(
    isListening ? LISTENING_PREFIX + (await startRelay(line.slice(LISTENING_PREFIX.length))) : line,
  );
}
