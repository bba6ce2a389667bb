// The Graphviz worker. A layout can take seconds, so it must not block the page or the Python worker.
import { instance } from "@viz-js/viz";
import { expose } from "comlink";

const graphvizInstance = instance();
const service = {
  renderDot: async (dot: string) => (await graphvizInstance).renderString(dot, { format: "svg" }),
};
export type GraphvizService = typeof service;
expose(service);
