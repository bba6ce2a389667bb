// Displays a rendered graph in a `GraphViewport`, with zoom buttons.
import type { ReadonlySignal } from "@preact/signals";
import { Maximize, ZoomIn, ZoomOut } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { retryCount } from "../runtime/lazy-worker";
import { Button } from "./Button";
import { GraphViewport, ZOOM_FACTOR } from "./graph-viewport";
import { MessageParagraph } from "./Message";
import type { QueryResult } from "./queries";

export interface RenderedGraph {
  /** The viewport keeps its zoom and position across graphs that have the same key. */
  graphKey: string;
  svg: string;
}

interface Props {
  label: string;
  queryResult: ReadonlySignal<QueryResult<RenderedGraph>>;
  /** The name of the node to highlight. */
  current?: string | null;
  /** Maps node names to their relative step counts, for the heat map. */
  heat?: Record<string, number>;
  isEmbedded?: boolean;
}

export function GraphView({ label, queryResult, current, heat, isEmbedded }: Props) {
  const viewport = useMemo(() => new GraphViewport(label, isEmbedded), [label, isEmbedded]);
  const { value: graph, errorMessage, canRetry } = queryResult.value;
  const graphKey = useRef("");
  useLayoutEffect(() => {
    if (graph) viewport.showGraph(graph.svg, graph.graphKey === graphKey.current);
    graphKey.current = graph?.graphKey ?? graphKey.current;
  }, [viewport, graph?.svg]);
  useLayoutEffect(() => viewport.highlightNode(current), [viewport, current, graph?.svg]);
  useLayoutEffect(() => viewport.showHeatMap(heat), [viewport, heat, graph?.svg]);
  const mountViewport = useMemo(
    () => (parent: HTMLElement | null) => parent?.prepend(viewport.element),
    [viewport],
  );
  return (
    <div class={graph ? "graph-view" : "graph-view outdated"} ref={mountViewport}>
      {errorMessage && (
        <div class="graph-error">
          <div class="stack">
            <MessageParagraph text={errorMessage} />
            {canRetry && <Button label="Try again" variant="outlined" onClick={() => retryCount.value++} />}
          </div>
        </div>
      )}
      <div class="graph-toolbar">
        <Button
          label="Zoom in"
          shortcut="+"
          icon={ZoomIn}
          variant="icon"
          onClick={() => viewport.scaleBy(ZOOM_FACTOR)}
        />
        <Button
          label="Zoom out"
          shortcut="-"
          icon={ZoomOut}
          variant="icon"
          onClick={() => viewport.scaleBy(1 / ZOOM_FACTOR)}
        />
        <Button
          label="Show all"
          shortcut="0"
          icon={Maximize}
          variant="icon"
          onClick={() => viewport.fitGraph()}
        />
      </div>
    </div>
  );
}
