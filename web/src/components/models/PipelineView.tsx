// The pipeline in one cycle: the stage diagram, the datapath and the explanations. Python draws the pictures.

import type { Signal } from "@preact/signals";
import { ChevronLeft, ChevronRight, Download, Workflow } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { PipelineView as View } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { Button } from "../Button";
import { InlineMessage } from "../Message";
import { useQuery } from "../queries";
import { Select } from "../Select";
import { getCycleCursor } from "./cycle-cursor";
import { hasPausedRun, ModelFrame, type ModelViewProps, Picture, ScrollRegion } from "./ModelFrame";
import { isModelOn } from "./options";

export type PipelinePicture = "diagram" | "datapath" | "both";

interface Props extends ModelViewProps {
  picture: Signal<PipelinePicture>;
  /** Receives the name and the content of an exported picture. Without it, there is no download button. */
  onDownload?(name: string, svg: string): void;
}

export function PipelineView({ session, controls, picture, onDownload }: Props) {
  const cursor = getCycleCursor(session);
  const { value: view, errorMessage } = useQuery(() => {
    const columnOffset = cursor.columnOffset.value;
    return hasPausedRun(session)
      ? () => sendRequest("models.get_pipeline_view", session.id, columnOffset)
      : undefined;
  }).value;
  async function downloadPicture() {
    const isDatapath = picture.value === "datapath";
    const columnOffset = cursor.columnOffset.value;
    const svg = await sendRequest("models.export_pipeline_picture", session.id, columnOffset, isDatapath);
    if (svg) onDownload?.(isDatapath ? "datapath.svg" : "pipeline.svg", svg);
  }
  const isAtEnd = view?.isLastStep && view.columnOffset === view.columnCount - 1;
  const cycleControls = (
    <>
      <Button
        label="Previous cycle"
        icon={ChevronLeft}
        variant="icon"
        disabled={!view}
        onClick={() => cursor.moveCursor(-1)}
      />
      <Button
        label="Next cycle"
        icon={ChevronRight}
        variant="icon"
        disabled={isAtEnd}
        onClick={() => cursor.moveCursor(1)}
      />
      <strong class="cycle" aria-live="polite">
        {view?.cycle}
      </strong>
    </>
  );
  const pictureControls = (
    <>
      <Select
        label="Picture"
        value={picture.value}
        options={{ diagram: "Diagram", datapath: "Datapath", both: "Both" }}
        onChange={(value) => (picture.value = value)}
      />
      {onDownload && (
        <Button
          label="Download as SVG"
          icon={Download}
          variant="icon"
          disabled={!view}
          onClick={downloadPicture}
        />
      )}
      {controls}
    </>
  );
  return (
    <ModelFrame
      session={session}
      name="pipeline"
      icon={Workflow}
      description="The pipeline model shows each instruction's stages, with stalls, flushes and forwarding."
      leadingControls={isModelOn(session.file, "pipeline") && cycleControls}
      controls={pictureControls}
      errorMessage={errorMessage}
    >
      {view && (
        <>
          {picture.value !== "datapath" && <StageDiagram view={view} />}
          {picture.value !== "diagram" && (
            <ScrollRegion label="Datapath" class="datapath">
              <Picture svg={view.datapathSvg} />
            </ScrollRegion>
          )}
          <Notes notes={view.notes.filter(({ isCurrent }) => isCurrent)} />
          {view.notes.length > 0 && (
            <details>
              <summary>All events in the diagram</summary>
              <Notes notes={view.notes} />
            </details>
          )}
        </>
      )}
    </ModelFrame>
  );
}

function StageDiagram({ view }: { view: View }) {
  const container = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const grid = container.current?.querySelector(".stage-grid");
    const cursorBounds = grid?.querySelector("[data-cursor]")?.getBoundingClientRect();
    if (!grid || !cursorBounds) return;
    // The cursor stays right of the centre, because the cycles before it explain more than those after it.
    // On a phone the diagram is zoomed, so its bounds and its scroll offset have different units.
    const { left, width } = grid.getBoundingClientRect();
    grid.scrollLeft += ((cursorBounds.right - left) / width - 0.65) * grid.clientWidth;
    const pane = grid.closest(".model-view");
    if (pane) pane.scrollTop += Math.max(0, cursorBounds.bottom - pane.getBoundingClientRect().bottom);
  }, [view]);
  return (
    <div class="stage-diagram" ref={container}>
      <Picture class="stage-labels" svg={view.labelsSvg} />
      <ScrollRegion label="Stage diagram" class="stage-grid">
        <Picture svg={view.gridSvg} />
      </ScrollRegion>
    </div>
  );
}

function Notes({ notes }: { notes: View["notes"] }) {
  return notes.length ? (
    <ul class="pipeline-notes">
      {notes.map(({ kind, text }) => (
        <li class={`note-${kind}`}>
          <InlineMessage text={text} />
        </li>
      ))}
    </ul>
  ) : null;
}
