// One cache: its last access, a page of its lines, and its hit rate over the run.
import { type Signal, useSignal } from "@preact/signals";
import { Grid3x3 } from "lucide-preact";
import type { Session } from "../../execution/session";
import type { AccessView, RunView, CacheView as View } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { InlineMessage, MessageParagraph } from "../Message";
import { useQuery } from "../queries";
import { Select } from "../Select";
import { hasPausedRun, ModelFrame, type ModelViewProps, Picture } from "./ModelFrame";
import { getModelTitle } from "./options";

export const CACHE_NAMES = ["dcache", "icache", "l2"] as const;
export type CacheName = (typeof CACHE_NAMES)[number];

export function CacheView({
  session,
  controls,
  cacheName,
}: ModelViewProps & { cacheName: Signal<CacheName> }) {
  // The page that the user has selected. After a step, the view follows the accesses again.
  const selection = useSignal<{ runView?: RunView; name: string; pageIndex: number }>();
  const { value: view, errorMessage } = useQuery(() => {
    const name = cacheName.value;
    const selected = selection.value;
    const isSelected = selected?.runView === session.throttledView.value && selected?.name === name;
    const pageIndex = isSelected ? selected.pageIndex : null;
    return hasPausedRun(session)
      ? () => sendRequest("models.get_cache_view", session.id, name, pageIndex)
      : undefined;
  }).value;
  const name = cacheName.value;
  const selectPage = (pageIndex: number) => {
    selection.value = { runView: session.throttledView.value, name, pageIndex };
  };
  const cacheSelect = (
    <Select<CacheName>
      label="Cache"
      value={name}
      options={Object.fromEntries(CACHE_NAMES.map((option) => [option, getModelTitle(option)]))}
      onChange={(value) => (cacheName.value = value)}
    />
  );
  return (
    <ModelFrame
      session={session}
      name={name}
      icon={Grid3x3}
      description="A cache model shows its lines, and why each access hits or misses."
      leadingControls={cacheSelect}
      controls={controls}
      errorMessage={errorMessage}
    >
      {view && (
        <>
          {view.access ? (
            <Access access={view.access} />
          ) : (
            <p class="muted">None of the last {view.searchedStepCount} steps has accessed this cache.</p>
          )}
          <div class="cache-details">
            <Lines view={view} onSelectPage={selectPage} />
            <HitRate session={session} cacheName={cacheName} />
          </div>
        </>
      )}
    </ModelFrame>
  );
}

function Access({ access: { outcome, summary, explanation, fields } }: { access: AccessView }) {
  return (
    <div class="cache-access">
      <p>
        <strong class={`outcome ${outcome}`}>{outcome === "hit" ? "Hit" : "Miss"}</strong>{" "}
        <InlineMessage text={summary} />
      </p>
      <dl class="address-fields">
        {fields.map(({ name, bits, value }) => (
          <div class={name.toLowerCase()}>
            <dt>
              {name} <strong>{value}</strong>
            </dt>
            <dd>{bits}</dd>
          </div>
        ))}
      </dl>
      <MessageParagraph text={explanation} />
    </div>
  );
}

function Lines({ view, onSelectPage }: { view: View; onSelectPage(pageIndex: number): void }) {
  const { lines, pageIndex, pageCount, linesPerPage, setCount, wayCount, access } = view;
  return (
    <div class="cache-lines">
      {pageCount > 1 && (
        <div class="cache-pages">
          <input
            type="range"
            aria-label="Page of lines"
            aria-valuetext={`Page ${pageIndex + 1} of ${pageCount}`}
            style={{ "--fraction": pageIndex / (pageCount - 1) }}
            max={pageCount - 1}
            value={pageIndex}
            onInput={({ currentTarget }) => onSelectPage(currentTarget.valueAsNumber)}
          />
          {setCount > 1 && (
            <input
              type="number"
              aria-label="Go to set"
              placeholder="Go to set"
              min={0}
              max={setCount - 1}
              onInput={({ currentTarget: { valueAsNumber: setIndex } }) =>
                setIndex >= 0 &&
                onSelectPage(Math.floor((Math.min(setIndex, setCount) * wayCount) / linesPerPage))
              }
            />
          )}
        </div>
      )}
      <table class="model-table">
        <caption class="muted">{view.occupancy}</caption>
        <thead>
          <tr>
            <th>Set</th>
            {wayCount > 1 && <th>Way</th>}
            <th>Valid</th>
            <th>Dirty</th>
            <th>Tag</th>
            <th class="text">Block</th>
          </tr>
        </thead>
        <tbody>
          {lines.map(({ setIndex, way, isValid, isDirty, tag, block, isAccessed }, index) => (
            <tr
              class={[isAccessed && access?.outcome, !isValid && "muted", way && "same-set"]
                .filter(Boolean)
                .join(" ")}
              aria-current={isAccessed || undefined}
            >
              <td>{(!way || !index) && setIndex}</td>
              {wayCount > 1 && <td>{way}</td>}
              <td>{Number(isValid)}</td>
              <td>{Number(isDirty)}</td>
              <td>{tag}</td>
              <td class="text">{block}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function HitRate({ session, cacheName }: { session: Session; cacheName: Signal<CacheName> }) {
  const requestCount = useSignal(0);
  const { value: plot } = useQuery(() => {
    const name = cacheName.value;
    // Reading the signal repeats the request until Python has sampled the whole run.
    requestCount.value;
    if (!hasPausedRun(session)) return undefined;
    return async () => {
      const result = await sendRequest("models.plot_hit_rate", session.id, name);
      if (result && !result.isComplete) requestCount.value++;
      return result;
    };
  }).value;
  return plot ? <Picture class="rate-plot" svg={plot.svg} /> : null;
}
