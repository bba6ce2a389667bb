// A Comlink worker that starts on its first call, and can be terminated when it is unresponsive.
import { signal } from "@preact/signals";
import { type Remote, wrap } from "comlink";

/** An error that the user can fix. Its message is displayed as it is. */
export class UserError extends Error {
  /** A shorter message, for panes that do not show the details. */
  summary?: string;
}

/** A worker failed to load or crashed, so the same request may succeed if it is sent again. */
export class WorkerError extends UserError {}

/** Incrementing this makes every view send its request again. */
export const retryCount = signal(0);

function createWorker(script: string): Worker {
  const url = new URL(script, import.meta.url);
  if (url.origin === location.origin) return new Worker(url, { type: "module" });
  // A worker must come from the page's own origin, but it may import from another.
  const loader = new Blob([`import ${JSON.stringify(url.href)};`], { type: "text/javascript" });
  return new Worker(URL.createObjectURL(loader), { type: "module" });
}

export class LazyWorker<Service> {
  private connection?: { worker: Worker; service: Remote<Service> };
  private readonly pendingRejections = new Set<(error: Error) => void>();

  constructor(private readonly script: string) {}

  callService<T>(invoke: (service: Remote<Service>) => Promise<T>): Promise<T> {
    const { service } = this.connection ?? this.startWorker();
    return new Promise((resolve, reject) => {
      this.pendingRejections.add(reject);
      invoke(service)
        .then(resolve, reject)
        .finally(() => this.pendingRejections.delete(reject));
    });
  }

  /** Terminates the worker, and rejects the pending calls with `error`. The next call starts a new worker. */
  terminateWorker(error: Error = new UserError("this took too long, and was stopped")): void {
    this.connection?.worker.terminate();
    this.connection = undefined;
    for (const reject of this.pendingRejections) reject(error);
    this.pendingRejections.clear();
  }

  private startWorker() {
    const worker = createWorker(this.script);
    worker.onerror = () =>
      this.terminateWorker(new Error(`${new URL(this.script, import.meta.url)} did not load`));
    this.connection = { worker, service: wrap<Service>(worker) };
    return this.connection;
  }
}
