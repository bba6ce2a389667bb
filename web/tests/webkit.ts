// Drives WebKitGTK's MiniBrowser through its remote inspector, as Playwright drives Safari on a phone.
// A connection controls a single page, so each context is a process with an empty profile.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type BrowserContext,
  type BrowserType,
  type ConnectOverCDPTransport,
  expect,
  type Page,
} from "@playwright/test";
import { WebSocket } from "ws";
import { findBrowser } from "../tools/browsers.mjs";

/** The inspector's WebSocket server takes frames of up to 128 KiB, and Playwright's scripts are longer. */
const MAX_FRAME_BYTES = 65_536;

function sendInFrames(socket: WebSocket, text: string) {
  const bytes = Buffer.from(text);
  for (let offset = 0; offset < bytes.length; offset += MAX_FRAME_BYTES) {
    const end = offset + MAX_FRAME_BYTES;
    socket.send(bytes.subarray(offset, end), { binary: false, fin: end >= bytes.length });
  }
}

async function findFreePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Waits until the inspector at `address` lists a page, and returns a transport to that page. */
async function createTransport(address: string) {
  let socketPath: string | undefined;
  await expect(async () => {
    const targetList = await (await fetch(`http://${address}`)).text();
    socketPath = targetList.match(/\/socket\/\d+\/\d+\/WebPage/)?.[0];
    expect(socketPath).toBeDefined();
  }).toPass({ intervals: [50], timeout: 60_000 });
  let socket: WebSocket;
  const transport: ConnectOverCDPTransport = {
    open() {
      socket = new WebSocket(`ws://${address}${socketPath}`);
      socket.onmessage = ({ data }) => transport.onmessage?.(JSON.parse(String(data)));
      socket.onclose = ({ reason }) => transport.onclose?.(reason);
    },
    send: (message) => sendInFrames(socket, JSON.stringify(message)),
    close: () => socket.close(),
  };
  return transport;
}

/** Playwright simulates a click with mouse events alone. This adds the pointer events and the change of focus. */
function completeMouseEvents() {
  for (const action of ["down", "up"] as const) {
    const dispatchPointerEvent = (event: MouseEvent) =>
      event.composedPath()[0]?.dispatchEvent(new PointerEvent(`pointer${action}`, event));
    addEventListener(`mouse${action}`, dispatchPointerEvent, { capture: true });
  }
  addEventListener("mousedown", (event) => {
    const target = event.composedPath().find((node) => node instanceof HTMLElement && node.tabIndex >= 0);
    if (!event.defaultPrevented) (target as HTMLElement | undefined)?.focus();
  });
}

/** Playwright's `goto` waits for a new document, which a URL that differs only in its fragment never loads. */
function supportFragmentNavigation(page: Page) {
  const loadDocument = page.goto.bind(page);
  page.goto = async (url, options) => {
    const [documentUrl, fragment] = url.split("#");
    if (!fragment || documentUrl !== page.url().split("#")[0]) return loadDocument(url, options);
    await page.evaluate((targetUrl) => location.assign(targetUrl), url);
    return null;
  };
}

async function startContext(webkit: BrowserType, display: string): Promise<BrowserContext> {
  const profileDirectory = mkdtempSync(join(tmpdir(), "tickwork-webkit-"));
  const address = `127.0.0.1:${await findFreePort()}`;
  const options = ["--enable-developer-extras=true", "--ignore-tls-errors", "about:blank"];
  const child = spawn(findBrowser("webkit"), options, {
    stdio: "ignore",
    env: {
      PATH: process.env.PATH,
      HOME: profileDirectory,
      DISPLAY: display,
      WEBKIT_INSPECTOR_HTTP_SERVER: address,
    },
  });
  const exited = once(child, "exit");
  const connection = await webkit.connectOverCDP(await createTransport(address));
  const context = connection.contexts()[0] as BrowserContext;
  await context.addInitScript(completeMouseEvents);
  const unusedPages = context.pages();
  async function takePage() {
    const page = unusedPages.pop();
    if (!page) throw new Error("a WebKit context has only one page");
    supportFragmentNavigation(page);
    return Object.assign(page, { close: stopProcess });
  }
  async function stopProcess() {
    await connection.close();
    child.kill();
    await exited;
    rmSync(profileDirectory, { recursive: true, force: true, maxRetries: 10 });
  }
  return Object.assign(context, { newPage: takePage, close: stopProcess });
}

/** Starts an X server, and returns the methods of `Browser` that the tests use. */
export async function launchWebKit(webkit: BrowserType) {
  // Without `-noreset`, the server restarts after each context, and refuses the next one meanwhile.
  const options = ["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"];
  const xServer = spawn("Xvfb", options, { stdio: ["ignore", "pipe", "ignore"] });
  await once(xServer, "spawn");
  const [displayNumber] = await once(xServer.stdout, "data");
  const newContext = () => startContext(webkit, `:${Number.parseInt(displayNumber, 10)}`);
  return {
    newContext,
    newPage: async () => (await newContext()).newPage(),
    close: async () => void xServer.kill(),
  };
}
