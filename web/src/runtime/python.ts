// The RPC client for the Python worker, of which a page has one.
import { signal } from "@preact/signals";
import { LazyWorker, retryCount, UserError, WorkerError } from "./lazy-worker";
import type { RpcMethods } from "./protocol";
import type { PythonService } from "./python.worker";

/** How long Stop waits for a request. A step on huge integers, or a test case, cannot be interrupted. */
const RESTART_TIMEOUT_MS = 2000;

const worker = new LazyWorker<PythonService>(PYTHON_WORKER);
const files = new Map<string, string>();
const unsentNames = new Set<string>();
let latestRequest: Promise<unknown> = Promise.resolve();
let hasLoadFailed = false;

export const pythonStatus = signal<"stopped" | "starting" | "ready" | "failed">("stopped");
/** Incremented whenever a file changes, which may invalidate earlier responses. */
export const filesVersion = signal(0);
export const restartCount = signal(0);

/** Sets the content of the file `name` for later requests. Without `text`, it deletes the file. */
export function setFileContent(name: string, text?: string): void {
  if (files.get(name) === text) return;
  if (text === undefined) files.delete(name);
  else files.set(name, text);
  unsentNames.add(name);
  filesVersion.value = filesVersion.peek() + 1;
}

export function getFileContent(name: string): string | undefined {
  // Reading the signal subscribes the caller to every file change.
  filesVersion.value;
  return files.get(name);
}

export const getAllFileContents = () => new Map(files);

/** Calls `method` in Python, after sending the files that changed. It starts the worker if necessary. */
export async function sendRequest<Method extends keyof RpcMethods>(
  method: Method,
  ...parameters: Parameters<RpcMethods[Method]>
): Promise<ReturnType<RpcMethods[Method]>> {
  if (pythonStatus.peek() !== "ready") pythonStatus.value = "starting";
  const changedFiles = Object.fromEntries([...unsentNames].map((name) => [name, files.get(name) ?? null]));
  const upload = unsentNames.size ? callWorker("files.write_files", [changedFiles]) : undefined;
  unsentNames.clear();
  const responses = Promise.all([upload, callWorker(method, parameters)]);
  latestRequest = responses.catch(() => {});
  const [, response] = await responses;
  if (response.error !== undefined)
    throw Object.assign(new UserError(response.error), { summary: response.summary });
  if (response.traceback !== undefined) throw new Error(response.traceback);
  return response.value;
}

/** Waits for the pending requests, and returns whether no file changed in the meantime. */
export async function waitUntilIdle(): Promise<boolean> {
  const version = filesVersion.peek();
  await latestRequest;
  return version === filesVersion.peek();
}

/** Terminates the worker unless the pending requests finish within `RESTART_TIMEOUT_MS`. */
export function restartIfUnresponsive(): void {
  if (pythonStatus.peek() !== "ready") return;
  const restartTimer = setTimeout(restartPython, RESTART_TIMEOUT_MS);
  latestRequest.then(() => clearTimeout(restartTimer));
}

/** Terminates the worker and rejects the pending requests with `error`. The next request starts a new one. */
function restartPython(error?: Error): void {
  worker.terminateWorker(error);
  restartCount.value++;
  for (const name of files.keys()) unsentNames.add(name);
  pythonStatus.value = error ? "failed" : "stopped";
}

async function callWorker(method: string, parameters: unknown[]) {
  try {
    const response = await worker.callService<string | Uint8Array>((service) =>
      service.handleRequest(method, JSON.stringify(parameters)),
    );
    pythonStatus.value = "ready";
    if (hasLoadFailed) {
      hasLoadFailed = false;
      retryCount.value++;
    }
    return typeof response === "string" ? JSON.parse(response) : { value: response };
  } catch (error) {
    if (error instanceof UserError) throw error;
    // Python catches its own exceptions, so the worker either failed to load or crashed.
    hasLoadFailed = pythonStatus.peek() !== "ready";
    const cause = hasLoadFailed ? "could not be loaded; check the connection" : "has crashed";
    const workerError = new WorkerError(`Python ${cause}. Run starts it again (${error})`);
    restartPython(workerError);
    throw workerError;
  }
}

/** Returns the message that the user sees for `error`. */
export function formatError(error: unknown): string {
  if (error instanceof UserError) return error.message;
  console.error(error);
  const lastLine = String(error).trim().split("\n").at(-1);
  return `Tickwork itself has failed, which is no fault of yours: ${lastLine}`;
}
