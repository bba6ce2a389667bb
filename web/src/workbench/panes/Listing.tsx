// The assembled instructions, with their fields, and the macro calls and pseudo-instructions that they came from.
import { type Signal, useSignal, useSignalEffect } from "@preact/signals";
import { ListOrdered } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { TYPING_DEBOUNCE_MS, useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import type { ListingRow } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { fromBase64 } from "../../workspace/base64";
import { downloadFile } from "../files";
import { runAction } from "../notices";
import { activeProgram, getActiveDescriptor, liveSession, revealLocation } from "../state";

const PAGE_SIZE = 500;

async function downloadListing(format: string): Promise<void> {
  const descriptor = getActiveDescriptor();
  for (const { name, base64 } of descriptor
    ? await sendRequest("views.export_program", descriptor, format)
    : []) {
    downloadFile(name, fromBase64(base64));
  }
}

export const ListingPane = () => <Listing key={activeProgram.value?.name} />;

/** Setting `selectedIndex` scrolls to that instruction. */
export function Listing({ selectedIndex }: { selectedIndex?: Signal<number | undefined> }) {
  const firstIndex = useSignal(0);
  const scrollContainer = useRef<HTMLDivElement>(null);
  const view = liveSession.value?.throttledView.value;
  const currentIndex = view?.index;
  const visibleIndex = useSignal(0);
  useSignalEffect(() => {
    const index = activeProgram.value && liveSession.value?.throttledView.value?.index;
    visibleIndex.value = index ?? 0;
  });
  useSignalEffect(() => {
    if (selectedIndex?.value !== undefined) visibleIndex.value = selectedIndex.value;
  });
  useSignalEffect(() => {
    firstIndex.value = Math.floor(visibleIndex.value / PAGE_SIZE) * PAGE_SIZE;
  });
  const { value: listing, errorMessage } = useQuery(() => {
    const descriptor = getActiveDescriptor();
    const start = firstIndex.value;
    return descriptor && (() => sendRequest("views.get_listing", descriptor, start, PAGE_SIZE));
  }, TYPING_DEBOUNCE_MS).value;
  useLayoutEffect(() => {
    const block = visibleIndex.value === currentIndex ? "nearest" : "start";
    scrollContainer.current?.querySelector(`[data-index="${visibleIndex.value}"]`)?.scrollIntoView({ block });
  }, [currentIndex, visibleIndex.value, listing]);
  if (!listing)
    return <EmptyState icon={ListOrdered} text={errorMessage ?? "Open a program to see its instructions."} />;

  // A machine word is narrow, and stays in view before an instruction with a long symbol.
  const isCodeFirst = Boolean(activeProgram.value?.machine.value?.isByteAddressed);
  const createPageHandler = (pageCount: number) => () => {
    firstIndex.value += pageCount * PAGE_SIZE;
  };
  return (
    <>
      <div class="toolbar">
        <span class="muted">
          {listing.count.toLocaleString("en")} {listing.count === 1 ? "instruction" : "instructions"}
        </span>
        {listing.count > PAGE_SIZE && (
          <>
            <Button label="Earlier" disabled={firstIndex.value === 0} onClick={createPageHandler(-1)} />
            <Button
              label="Later"
              disabled={firstIndex.value + PAGE_SIZE >= listing.count}
              onClick={createPageHandler(1)}
            />
          </>
        )}
        <span class="spacer" />
        <Select
          label="Download as"
          value=""
          options={{ "": "Download as…", ...Object.fromEntries(listing.formats.map((name) => [name, name])) }}
          onChange={(format) => format && runAction(() => downloadListing(format))}
        />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <section class="scrolling" aria-label="Instructions" tabIndex={0} ref={scrollContainer}>
        <table class="listing">
          <thead class="visually-hidden">
            <tr>
              {[
                "Address",
                ...(isCodeFirst ? ["Code", "Instruction"] : ["Instruction", "Fields"]),
                "Line",
              ].map((name) => (
                <th>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {listing.rows.map((row) => (
              <InstructionRows row={row} isCurrent={row.index === currentIndex} isCodeFirst={isCodeFirst} />
            ))}
          </tbody>
        </table>
      </section>
    </>
  );
}

function InstructionRows({
  row,
  isCurrent,
  isCodeFirst,
}: {
  row: ListingRow;
  isCurrent: boolean;
  isCodeFirst: boolean;
}) {
  const { source } = row;
  const renderHeading = (className: string, text: string, depth = 0) => (
    <tr>
      <td colSpan={isCodeFirst ? 2 : 1} />
      <td colSpan={isCodeFirst ? 2 : 3} class={className} style={{ "--depth": depth }}>
        {text}
      </td>
    </tr>
  );
  return (
    <>
      {row.labels.map((label) => renderHeading("token-label", `${label}:`))}
      {row.calls.map(({ text, depth }) => renderHeading("token-macro nested", text, depth))}
      <tr
        class={isCurrent ? "current" : undefined}
        aria-current={isCurrent}
        data-index={row.index}
        onClick={() => source && revealLocation(source)}
      >
        <td class="muted number">{row.address}</td>
        {isCodeFirst && <td class="number token-instruction">{row.fields[0]}</td>}
        <td class="nested" style={{ "--depth": row.depth }}>
          {row.text}
        </td>
        {!isCodeFirst && (
          <td class="fields">
            {row.fields.map((field) => (
              <span>{field}</span>
            ))}
          </td>
        )}
        <td class="muted number">{source && `line ${source.range[0] + 1}`}</td>
      </tr>
    </>
  );
}
