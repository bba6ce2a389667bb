// Downloads and starts Pyodide with the Tickwork package installed. This module runs in the Python worker.
//
// Pyodide only logs a failed download or instantiation, and its `loadPyodide` promise then never settles.
// It has no option for either step, so the two global functions that it calls are wrapped to report errors.
import { unzipSync } from "fflate";
import { loadPyodide, type PyodideAPI } from "pyodide";
import { deleteSnapshot, readSnapshot, saveSnapshot } from "./python-snapshot";

/** Loading fails if no download receives any data for this long. */
const IDLE_TIMEOUT_MS = 60_000;
const WASM_CONTENT_TYPE = "application/wasm";
/** Every run needs these modules, so they are imported before the snapshot is taken. */
const PRELOADED_MODULES = ["debugger", "editor", "views"].map((name) => `tickwork.web.page.${name}`);

const baseUrl = new URL(`${PYTHON_DIRECTORY}/`, import.meta.url).href;
let packageDirectory = "";

/** Resolves to the started interpreter, and rejects if any of its files cannot be loaded. */
export async function loadPython(): Promise<PyodideAPI> {
  const { promise: failure, reject: reportFailure } = Promise.withResolvers<never>();
  let idleTimer: ReturnType<typeof setTimeout> | undefined;
  function restartIdleTimer() {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => reportFailure(new Error("the download timed out")), IDLE_TIMEOUT_MS);
  }
  function interceptFailure<T>(operation: Promise<T>): Promise<T> {
    // The caller's promise stays pending after an error, so that Pyodide does not continue without the file.
    return new Promise((resolve) => operation.then(resolve, reportFailure));
  }

  const nativeFetch = fetch.bind(self);
  const nativeInstantiate = WebAssembly.instantiateStreaming;
  async function downloadFile(...request: Parameters<typeof fetch>): Promise<Response> {
    const response = await nativeFetch(...request);
    if (!response.ok) throw new Error(`${response.url} returned HTTP status ${response.status}`);
    const progress = new WritableStream({ write: restartIdleTimer });
    response.clone().body?.pipeTo(progress).catch(reportFailure);
    return response;
  }
  self.fetch = (...request) => interceptFailure(downloadFile(...request));
  WebAssembly.instantiateStreaming = (source, imports) =>
    interceptFailure(nativeInstantiate(Promise.resolve(source).then(withWasmContentType), imports));

  // A corrupt file can cause a rejection before its promise is awaited.
  function reportRejection(event: PromiseRejectionEvent) {
    event.preventDefault();
    reportFailure(event.reason);
  }
  addEventListener("unhandledrejection", reportRejection);

  restartIdleTimer();
  try {
    const pyodide = await Promise.race([startPyodide(), failure]);
    removeEventListener("unhandledrejection", reportRejection);
    return pyodide;
  } catch (error) {
    // The snapshot may be the cause, so the next attempt starts without it.
    await deleteSnapshot(baseUrl);
    throw error;
  } finally {
    clearTimeout(idleTimer);
    self.fetch = nativeFetch;
    WebAssembly.instantiateStreaming = nativeInstantiate;
  }
}

/** Returns `response` with the content type that streaming compilation requires. Some servers send another. */
function withWasmContentType(response: Response): Response {
  // The browser caches compiled code only for the original response.
  if (response.headers.get("Content-Type") === WASM_CONTENT_TYPE) return response;
  return new Response(response.body, { headers: { "Content-Type": WASM_CONTENT_TYPE } });
}

async function downloadPackages(): Promise<Record<string, Uint8Array>> {
  const response = await fetch(`${baseUrl}packages.zip`);
  return unzipSync(new Uint8Array(await response.arrayBuffer()));
}

function writePackages(fileSystem: PyodideAPI["FS"], files: Record<string, Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = `${packageDirectory}/${name}`;
    fileSystem.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    fileSystem.writeFile(path, content, { canOwn: true });
  }
}

/**
 * Installs the packages in the archive `name`, and returns an error message or the empty string. The request
 * is synchronous, because a Python `import` waits for it.
 */
export function installArchive(pyodide: PyodideAPI, name: string): string {
  try {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
    request.open("GET", baseUrl + name, false);
    request.timeout = IDLE_TIMEOUT_MS;
    request.send();
    if (request.status !== 200) return `${name} returned HTTP status ${request.status}`;
    writePackages(pyodide.FS, unzipSync(new Uint8Array(request.response)));
    return "";
  } catch (error) {
    return String(error);
  }
}

async function startPyodide(): Promise<PyodideAPI> {
  const packages = downloadPackages();
  const [emscripten, lockFileContents, snapshot] = await Promise.all([
    import(`${baseUrl}pyodide.asm.js`),
    fetch(`${baseUrl}pyodide-lock.json`).then((response) => response.json()),
    readSnapshot(baseUrl),
  ]);
  const loading = loadPyodide({
    indexURL: baseUrl,
    packageBaseUrl: baseUrl,
    lockFileContents,
    createPyodideModule: emscripten.default,
    // Pyodide marks these two options as experimental. A browser test covers them.
    _loadSnapshot: snapshot,
    _makeSnapshot: !snapshot,
    async fsInit(fileSystem, { sitePackages }) {
      packageDirectory = sitePackages;
      writePackages(fileSystem, await packages);
    },
  });
  // Pyodide ignores an error in `fsInit`, so `packages` is awaited here too.
  const [pyodide] = await Promise.all([loading, packages]);
  if (!snapshot) {
    pyodide.runPython(`import ${PRELOADED_MODULES.join(", ")}`);
    saveSnapshot(baseUrl, pyodide).catch(console.error);
  }
  return pyodide;
}
