// The Pipeline, Cache and Predictor panes.
import { Flame } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Button } from "../../components/Button";
import { CACHE_NAMES, CacheView } from "../../components/models/CacheView";
import { type PipelinePicture, PipelineView } from "../../components/models/PipelineView";
import { PredictorView } from "../../components/models/PredictorView";
import type { Session } from "../../execution/session";
import type { HeatMetric } from "../../runtime/protocol";
import { createPreference } from "../../workspace/storage";
import { downloadFile } from "../files";
import { activeSession, heatMetric, showsHeatMap } from "../state";

const picture = createPreference<PipelinePicture>("pipelinePicture", ["diagram", "datapath", "both"]);
const cacheName = createPreference("cache", CACHE_NAMES);

export const hasModels = () => activeSession.value?.file.machine.value?.hasModels;

/** Returns `renderView` of the active session, if there is one. */
function renderForSession(renderView: (session: Session) => ComponentChildren) {
  const session = activeSession.value;
  return session && renderView(session);
}

/** Toggles the editor's heat for `metric`, which counts `eventName`. */
function HeatButton({ metric, eventName }: { metric: HeatMetric; eventName: string }) {
  const isPressed = showsHeatMap.value && heatMetric.value === metric;
  function toggleHeat() {
    showsHeatMap.value = !isPressed;
    if (!isPressed) heatMetric.value = metric;
  }
  return (
    <Button
      label={`Show ${eventName} in the editor`}
      icon={Flame}
      variant="icon"
      pressed={isPressed}
      onClick={toggleHeat}
    />
  );
}

export const Pipeline = () =>
  renderForSession((session) => (
    <PipelineView
      key={session.id}
      session={session}
      picture={picture}
      onDownload={downloadFile}
      controls={<HeatButton metric="pipeline" eventName="stalls" />}
    />
  ));

export const Cache = () =>
  renderForSession((session) => (
    <CacheView
      key={session.id}
      session={session}
      cacheName={cacheName}
      controls={<HeatButton metric={cacheName.value} eventName="misses" />}
    />
  ));

export const Predictor = () =>
  renderForSession((session) => (
    <PredictorView
      key={session.id}
      session={session}
      controls={<HeatButton metric="predictor" eventName="mispredictions" />}
    />
  ));
