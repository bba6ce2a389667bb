// The Graph pane, with the program's control flow graph, and the Lexer pane, with the lexer's automaton.
import { Download, Flame, Network, UnfoldVertical } from "lucide-preact";
import { Button } from "../../components/Button";
import { renderControlFlowGraph } from "../../components/control-flow-graph";
import { EmptyState } from "../../components/EmptyState";
import { GraphView } from "../../components/GraphView";
import { TYPING_DEBOUNCE_MS, useQuery } from "../../components/queries";
import { ToggleButton } from "../../components/ToggleButton";
import { DEFAULT_MACHINE } from "../../machines";
import { renderDot } from "../../runtime/graphviz";
import { sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { downloadFile } from "../files";
import {
  activeProgram,
  expandsMacros,
  getActiveDescriptor,
  liveSession,
  profile,
  showsHeatMap,
} from "../state";

export function Graph() {
  const file = activeProgram.value;
  if (!file) return <EmptyState icon={Network} text="Open a program to see its control flow graph." />;
  // The key removes the previous program's graph, which would stay while a large program is assembled.
  return <ProgramGraph key={file.name} file={file} />;
}

function ProgramGraph({ file }: { file: WorkFile }) {
  const queryResult = useQuery(() => {
    const descriptor = getActiveDescriptor();
    const expand = expandsMacros.value;
    return descriptor && (() => renderControlFlowGraph(descriptor, expand));
  }, TYPING_DEBOUNCE_MS);
  const graph = queryResult.value.value;
  const view = liveSession.value?.throttledView.value;
  const current = view?.status === "running" ? undefined : graph?.nodes[view?.index ?? -1];
  return (
    <>
      <div class="toolbar">
        <ToggleButton label="Heat" icon={Flame} state={showsHeatMap} />
        <ToggleButton label="Expand macros" icon={UnfoldVertical} state={expandsMacros} />
        <span class="spacer" />
        <Button
          label="Download as SVG"
          icon={Download}
          variant="icon"
          disabled={!graph}
          onClick={() => graph && downloadFile(file.name.replace(/(\.[^./]*)?$/, ".svg"), graph.svg)}
        />
      </div>
      <GraphView
        label="The program's control flow graph. The Listing pane has it as text."
        queryResult={queryResult}
        current={current}
        heat={profile.value?.nodes}
      />
    </>
  );
}

export function Lexer() {
  const queryResult = useQuery(() => {
    const graphKey = activeProgram.value?.machine.value?.name ?? DEFAULT_MACHINE.name;
    return async () => ({
      graphKey,
      svg: await renderDot(await sendRequest("views.get_lexer_dot", graphKey)),
    });
  });
  return <GraphView label="The states of the machine's lexer" queryResult={queryResult} />;
}
