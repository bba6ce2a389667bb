// The Memory pane: the words of a run's memory, and the memory file that initializes them.
import { signal } from "@preact/signals";
import { ChevronDown, ChevronUp, FilePlus, MemoryStick } from "lucide-preact";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { ErrorMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import { TextField } from "../../components/TextField";
import { ValueGrid } from "../../components/ValueGrid";
import { MACHINES } from "../../machines";
import { sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { getDirectory, getRelativePath } from "../../workspace/names";
import { workspace } from "../../workspace/workspace";
import { showInspector } from "../dialogs/Inspector";
import { activeProgram, liveSession, numberBase } from "../state";
import { ByteMemory } from "./ByteMemory";
import { FileEditor } from "./FileEditor";
import { BaseSelect } from "./State";

const PAGE_SIZE = 64;
const MEMORY_FILE_TEMPLATE = "# One word on each line, as address : value\n0x100 : 6\n0x101 : 7\n";

const showsFile = signal(false);
const address = signal("");
/** The offset of the visible page from `address`, in words. */
const wordOffset = signal(0);

const MEMORY_MACHINE_TITLES = MACHINES.filter(({ hasMemory }) => hasMemory).map(({ title }) => title);
const NO_MEMORY_MESSAGE = `Only programs for ${MEMORY_MACHINE_TITLES.join(" or ")} have memory.`;

export function Memory() {
  const file = activeProgram.value;
  if (!file?.machine.value?.hasMemory) return <EmptyState icon={MemoryStick} text={NO_MEMORY_MESSAGE} />;
  if (file.machine.value.isByteAddressed) return <ByteMemory />;
  const renderModeButton = (label: string, isFile: boolean) => (
    <Button
      label={label}
      pressed={showsFile.value === isFile}
      onClick={() => {
        showsFile.value = isFile;
      }}
    />
  );
  return (
    <>
      <div class="toolbar">
        <div class="button-group">
          {renderModeButton("Words", false)}
          {renderModeButton("Memory file", true)}
        </div>
        {showsFile.value ? <MemoryFileSelect programFile={file} /> : <Navigation />}
      </div>
      {showsFile.value ? <MemoryFile programFile={file} /> : <MemoryWords />}
    </>
  );
}

function Navigation() {
  const createPageHandler = (pageCount: number) => () => {
    wordOffset.value += pageCount * PAGE_SIZE;
  };
  function goToAddress(text: string) {
    address.value = text;
    wordOffset.value = 0;
  }
  return (
    <>
      <TextField label="Address" placeholder="0x100, or sp" value={address.value} onInput={goToAddress} />
      <Button label="Lower addresses" icon={ChevronUp} variant="icon" onClick={createPageHandler(-1)} />
      <Button label="Higher addresses" icon={ChevronDown} variant="icon" onClick={createPageHandler(1)} />
      <BaseSelect />
    </>
  );
}

function MemoryWords() {
  const { value: words, errorMessage } = useQuery(() => {
    const session = liveSession.value;
    const startAddress = address.value;
    const offset = wordOffset.value;
    const base = numberBase.value;
    return (
      session?.throttledView.value &&
      (() => sendRequest("debugger.read_memory", session.id, startAddress, offset, PAGE_SIZE, base))
    );
  }).value;
  if (!words && !errorMessage) return <EmptyState icon={MemoryStick} text="Run or step to see the memory." />;
  return (
    <div class="scrolling groups">
      <ErrorMessage text={errorMessage} />
      {words && <ValueGrid label="Words" values={words} onSelect={showInspector} />}
    </div>
  );
}

const findMemoryFile = (programFile: WorkFile) =>
  workspace.files.value.find(({ name }) => name === programFile.memoryName.value);

function MemoryFileSelect({ programFile }: { programFile: WorkFile }) {
  const { memory, env } = programFile.settings.value;
  const candidates = workspace.files.value.filter(({ name }) => /\.(json|mem|txt)$/i.test(name));
  const names = [
    ...candidates.map(({ name }) => getRelativePath(programFile.name, name)),
    ...(memory ? [memory] : []),
  ];
  const { value: environments = {} } = useQuery(() => {
    const file = activeProgram.value && findMemoryFile(activeProgram.value);
    return file?.text.value ? () => sendRequest("editor.list_environments", file.name) : undefined;
  }).value;
  return (
    <>
      <Select
        label="Memory file"
        value={memory}
        options={{ "": "None", ...Object.fromEntries(names.map((name) => [name, name])) }}
        onChange={(name) => programFile.updateSettings({ memory: name, env: "" })}
      />
      {(env || Object.keys(environments).length > 1) && (
        <Select
          label="Environment"
          value={env}
          options={{ "": "Choose one", ...(env && { [env]: env }), ...environments }}
          onChange={(name) => programFile.updateSettings({ env: name })}
        />
      )}
    </>
  );
}

function MemoryFile({ programFile }: { programFile: WorkFile }) {
  const file = findMemoryFile(programFile);
  function createMemoryFile() {
    const newFile = workspace.createFile({
      name: `${getDirectory(programFile.name)}memory.mem`,
      text: MEMORY_FILE_TEMPLATE,
    });
    programFile.updateSettings({ memory: getRelativePath(programFile.name, newFile.name), env: "" });
  }
  if (file) return <FileEditor key={file} file={file} />;
  return (
    <EmptyState icon={MemoryStick} text="A memory file gives words their values before a run starts.">
      <Button label="Create a memory file" icon={FilePlus} variant="outlined" onClick={createMemoryFile} />
    </EmptyState>
  );
}
