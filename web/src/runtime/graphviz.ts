// Renders DOT source as SVG.
import type { GraphvizService } from "./graphviz.worker";
import { LazyWorker, WorkerError } from "./lazy-worker";

const worker = new LazyWorker<GraphvizService>(GRAPHVIZ_WORKER);

export async function renderDot(dot: string): Promise<string> {
  try {
    return await worker.callService((service) => service.renderDot(dot));
  } catch (error) {
    // After a WebAssembly trap the worker's state is undefined, so the next call starts a new worker.
    worker.terminateWorker();
    throw new WorkerError("Graphviz did not load, or cannot lay this graph out", { cause: error });
  }
}
