// The views of the models that the attributes of a <tickwork-machine> element switch on.
import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { CACHE_NAMES, type CacheName, CacheView } from "../components/models/CacheView";
import { type PipelinePicture, PipelineView } from "../components/models/PipelineView";
import { PredictorView } from "../components/models/PredictorView";
import type { Session } from "../execution/session";

/** Returns the option of each model for which `host` has an attribute. */
export function readModelAttributes(host: HTMLElement): Record<string, string> {
  const names = CATALOGUE.models.map(({ name }) => name).filter((name) => host.hasAttribute(name));
  return Object.fromEntries(names.map((name) => [name, host.getAttribute(name) ?? ""]));
}

export function Models({ session }: { session: Session }) {
  // A view stays if the reader switches its model off.
  const models = useMemo(() => session.file.settings.peek().models, [session]);
  const firstCacheName = CACHE_NAMES.find((name) => name in models);
  const cacheName = useSignal<CacheName>(firstCacheName ?? "dcache");
  const picture = useSignal<PipelinePicture>("both");
  return (
    <>
      {"pipeline" in models && <PipelineView session={session} picture={picture} />}
      {firstCacheName && <CacheView session={session} cacheName={cacheName} />}
      {"predictor" in models && <PredictorView session={session} />}
    </>
  );
}
