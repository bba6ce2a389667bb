// Renders a program's control flow graph, for the workbench and for embedded machines.
import { renderDot } from "../runtime/graphviz";
import type { ProgramDescriptor } from "../runtime/protocol";
import { sendRequest } from "../runtime/python";

let cachedGraph = { dot: "", svg: "" };

/**
 * Returns the graph of `descriptor` as SVG. In the result, `nodes` maps instruction indices to node names.
 */
export async function renderControlFlowGraph(descriptor: ProgramDescriptor, expand = false) {
  const { dot, nodes } = await sendRequest("views.get_control_flow_graph", descriptor, expand);
  // Most edits, such as those to a comment, leave the graph as it is.
  const svg = dot === cachedGraph.dot ? cachedGraph.svg : await renderDot(dot);
  cachedGraph = { dot, svg };
  return { graphKey: `${descriptor.name} ${expand}`, dot, svg, nodes };
}
