// The Python worker. It forwards the page's requests to `tickwork.web.page`.
import { expose, transfer } from "comlink";
import type { PyProxy } from "pyodide/ffi";
import { installPlugins } from "./plugins";
import { installArchive, loadPython } from "./python-loader";

type RequestHandler = (method: string, argumentsJson: string) => string | PyProxy;

async function createRequestHandler(): Promise<RequestHandler> {
  const pyodide = await loadPython();
  installPlugins(pyodide);
  // The tests and the benchmark have no other way to read the heap size.
  Object.assign(self, {
    getHeapBytes: () => pyodide.runPython("__import__('pyodide_js')._module.HEAP8.length"),
  });
  const page = pyodide.pyimport("tickwork.web.page");
  page.configure_interpreter((name: string) => installArchive(pyodide, name));
  return page.handle_request;
}

const requestHandler = createRequestHandler();
const service = {
  async handleRequest(method: string, argumentsJson: string): Promise<string | Uint8Array> {
    const handleRequest = await requestHandler;
    const response = handleRequest(method, argumentsJson);
    if (typeof response === "string") return response;
    const bytes: Uint8Array = response.toJs();
    response.destroy();
    return transfer(bytes, [bytes.buffer]);
  },
};
export type PythonService = typeof service;
expose(service);
