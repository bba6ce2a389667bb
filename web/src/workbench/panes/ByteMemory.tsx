// The Memory pane of a byte-addressed machine: one page of a segment, divided at its labels.
import { signal, useSignal } from "@preact/signals";
import { ChevronDown, ChevronUp, MemoryStick } from "lucide-preact";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { ErrorMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import { TextField } from "../../components/TextField";
import { ValueGrid } from "../../components/ValueGrid";
import type { MemoryFormat } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import { showInspector } from "../dialogs/Inspector";
import { liveSession, numberBase } from "../state";
import { BaseSelect } from "./State";

const FORMATS: Record<MemoryFormat, string> = {
  words: "Words",
  bytes: "Bytes",
  text: "Text",
  floats: "Floats",
  doubles: "Doubles",
};

const position = signal({ segment: "", address: "", pageOffset: 0 });
const format = signal<MemoryFormat>("words");

export function ByteMemory() {
  // The choices stay while an incomplete address makes the query fail.
  const segments = useSignal<string[]>([]);
  const { value: page, errorMessage } = useQuery(() => {
    const session = liveSession.value;
    const query = { ...position.value, format: format.value, base: numberBase.value };
    if (!session?.throttledView.value || !session.file.machine.value?.isByteAddressed) return;
    return async () => {
      const result = await sendRequest("memory.read_page", session.id, query);
      segments.value = result.segments;
      return result;
    };
  }).value;
  if (!page && !errorMessage) return <EmptyState icon={MemoryStick} text="Run or step to see the memory." />;
  const createPageHandler = (pageCount: number) => () => {
    position.value = { ...position.value, pageOffset: position.value.pageOffset + pageCount };
  };
  return (
    <>
      <div class="toolbar">
        <Select
          label="Segment"
          value={page?.segment ?? ""}
          options={{
            ...(!page?.segment && { "": "No segment" }),
            ...Object.fromEntries(segments.value.map((name) => [name, name])),
          }}
          onChange={(segment) => (position.value = { segment, address: "", pageOffset: 0 })}
        />
        <TextField
          label="Address"
          placeholder="Label or address"
          value={position.value.address}
          onInput={(address) => (position.value = { ...position.value, address, pageOffset: 0 })}
        />
        <div class="button-group">
          <Button label="Lower addresses" icon={ChevronUp} variant="icon" onClick={createPageHandler(-1)} />
          <Button label="Higher addresses" icon={ChevronDown} variant="icon" onClick={createPageHandler(1)} />
        </div>
        <Select
          label="Format"
          value={format.value}
          options={FORMATS}
          onChange={(name) => (format.value = name)}
        />
        {format.value === "words" && <BaseSelect />}
      </div>
      <div class="scrolling memory-blocks">
        <ErrorMessage text={errorMessage} />
        {page?.blocks.map(({ label, cells }) => (
          <>
            {label && <h2 class="token-label">{label}</h2>}
            <ValueGrid label={label ?? FORMATS[format.value]} values={cells} onSelect={showInspector} />
          </>
        ))}
      </div>
    </>
  );
}
