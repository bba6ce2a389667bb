// Runs the project's installed commands, and starts the servers that the tests load the page from.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

export const PROJECT_DIRECTORY = join(import.meta.dirname, "../..");
const SCRIPTS_DIRECTORY = join(
  PROJECT_DIRECTORY,
  process.platform === "win32" ? ".venv/Scripts" : ".venv/bin",
);
const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const getInstalledPath = (program: string) => join(SCRIPTS_DIRECTORY, program);

export const runInstalled = (program: string, ...args: string[]) =>
  execFileSync(getInstalledPath(program), args, { encoding: "utf8", stdio: "pipe" });

/** Returns a new private key and its self-signed certificate for the loopback address, in one PEM text. */
function createCertificate() {
  const keyOptions = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -";
  const command = `req -x509 -days 1 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 ${keyOptions}`;
  return execFileSync("openssl", command.split(" "), { stdio: "pipe" });
}

/** Serves the files in `directory` on a free loopback port, with the extra response `headers`. */
export async function serveStaticFiles(
  directory: string,
  headers: Record<string, string> = {},
  protocol: "http" | "https" = "http",
) {
  const serveFile: RequestListener = async ({ url = "" }, response) => {
    const path = join(directory, new URL(url, "http://host").pathname.replace(/\/$/, "/index.html"));
    const content = await readFile(path).catch(() => undefined);
    response.writeHead(content ? 200 : 404, {
      "Content-Type": CONTENT_TYPES[extname(path)] ?? "application/octet-stream",
      ...headers,
    });
    response.end(content);
  };
  const pem = protocol === "https" && createCertificate();
  const server = pem ? createHttpsServer({ key: pem, cert: pem }, serveFile) : createServer(serveFile);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `${protocol}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

export async function startServeCommand(path: string, port = "0") {
  const child = spawn(getInstalledPath("tickwork"), ["serve", path, "--no-browser", "--port", port]);
  const [line] = await once(child.stdout, "data");
  const exited = once(child, "exit");
  async function stopServer() {
    child.kill();
    await exited;
  }
  return { address: String(line).trim().split(" ").at(-1) as string, close: stopServer };
}
