// The editor pane: the file tabs, the alerts about unsaved text, and the editor of the active file.
import { Binary, FileCode, Lock, Plus, X } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { MACHINES } from "../../machines";
import type { WorkFile } from "../../workspace/file";
import { getBaseName, getExtension } from "../../workspace/names";
import { workspace } from "../../workspace/workspace";
import { CommandButton } from "../CommandButton";
import { COMMANDS } from "../commands";
import { SaveAlerts, SaveStatus, SaveWarningIcon } from "../SaveStatus";
import { activeProgram } from "../state";
import { Executable } from "./Executable";
import { FileEditor } from "./FileEditor";

const MIDDLE_MOUSE_BUTTON = 1;

export function Editor() {
  const file = workspace.active.value;
  const otherProgram = activeProgram.value !== file && activeProgram.value;
  const chipText = otherProgram
    ? `Runs ${getBaseName(otherProgram.name)}`
    : [file?.machine.value?.title, file?.settings.value.dialect].filter(Boolean).join(" · ");
  return (
    <>
      <div class="files">
        {file && <Tabs active={file} />}
        <CommandButton command={COMMANDS.create} icon={Plus} />
        <span class="spacer" />
        {file && <SaveStatus file={file} />}
        {chipText && <span class="chip">{chipText}</span>}
        {file?.backend.kind === "browser" && <CommandButton command={COMMANDS.download} />}
      </div>
      <SaveAlerts />
      {file && <MachineSelector file={file} />}
      {file?.isBinary.value && file === activeProgram.value ? (
        <Executable key={file} file={file} />
      ) : file?.isBinary.value ? (
        <EmptyState icon={Binary} text="This file holds binary data, which the editor cannot show.">
          <CommandButton command={COMMANDS.download} variant="outlined" />
        </EmptyState>
      ) : file ? (
        <FileEditor key={file} file={file} isMain />
      ) : (
        <EmptyState icon={FileCode} text="No file is open. You can also drop one here.">
          <div class="row wrapping">
            {[COMMANDS.examples, COMMANDS.files, COMMANDS.create].map((command) => (
              <CommandButton command={command} variant="outlined" />
            ))}
          </div>
        </EmptyState>
      )}
    </>
  );
}

function Tabs({ active }: { active: WorkFile }) {
  const tabs = workspace.tabs.value;
  const list = useRef<HTMLDivElement>(null);
  const shouldFocusTab = useRef(false);
  useLayoutEffect(() => {
    const activeTab = list.current?.querySelector<HTMLElement>("[aria-selected=true]");
    activeTab?.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (shouldFocusTab.current) activeTab?.focus();
    shouldFocusTab.current = false;
  }, [active]);
  function handleKeyDown({ key }: KeyboardEvent) {
    const adjacentTab = tabs[tabs.indexOf(active) + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? Number.NaN)];
    shouldFocusTab.current = Boolean(adjacentTab) || key === "Delete";
    if (key === "Delete") workspace.closeFile(active);
    else workspace.openFile(adjacentTab);
  }
  return (
    <div class="file-tabs" role="tablist" aria-label="Open files" ref={list}>
      {tabs.map((file) => {
        const name = getBaseName(file.name);
        const isAmbiguous = tabs.some(
          (otherFile) => otherFile !== file && getBaseName(otherFile.name) === name,
        );
        return (
          <div
            key={file}
            class="file-tab"
            role="tab"
            aria-selected={file === active}
            tabIndex={file === active ? 0 : -1}
            title={file.name}
            onKeyDown={handleKeyDown}
            onClick={({ defaultPrevented }) => defaultPrevented || workspace.openFile(file)}
            onAuxClick={({ button }) => button === MIDDLE_MOUSE_BUTTON && workspace.closeFile(file)}
          >
            {file.backend.kind === "library" && <Lock size={12} aria-label="read only" />}
            <SaveWarningIcon file={file} />
            {isAmbiguous ? file.name : name}
            <X
              class="close-icon"
              size={13}
              aria-hidden
              onClick={(event) => {
                event.preventDefault();
                workspace.closeFile(file);
              }}
            />
          </div>
        );
      })}
    </div>
  );
}

/** Offers the machines for a file that has none. Without one, Run would start the program of another tab. */
function MachineSelector({ file }: { file: WorkFile }) {
  const isKnown = file.machine.value || file.isData || file.backend.kind === "library";
  const isOutput = file.isBinary.value || file.settings.value.outputChecksum;
  const needsNoChoice = CATALOGUE.auxiliaryExtensions.includes(getExtension(file.name).toLowerCase());
  if (isKnown || isOutput || needsNoChoice || file.name === activeProgram.value?.memoryName.value)
    return null;
  return (
    <div class="alert-bar">
      <span>To run this file, choose its machine.</span>
      {MACHINES.map(({ name, title }) => (
        <Button label={title} variant="outlined" onClick={() => file.chooseMachine(name)} />
      ))}
    </div>
  );
}
