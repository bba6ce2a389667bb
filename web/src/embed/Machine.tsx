// The shadow DOM of a <tickwork-machine> element.
import { EditorView } from "@codemirror/view";
import { signal, useSignal } from "@preact/signals";
import { Network, Pause, Play, Redo2, RotateCcw, Undo2 } from "lucide-preact";
import { render } from "preact";
import { Button } from "../components/Button";
import { Console } from "../components/Console";
import { renderControlFlowGraph } from "../components/control-flow-graph";
import { GraphView } from "../components/GraphView";
import { useQuery } from "../components/queries";
import { StatusIndicator } from "../components/StatusIndicator";
import { ToggleButton } from "../components/ToggleButton";
import { ValueGrid } from "../components/ValueGrid";
import { Display } from "../display/Display";
import { createAssistanceExtensions } from "../editor/assistance";
import { createBaseExtensions } from "../editor/base";
import { bindFile, watchAnalysis, watchRun } from "../editor/binding";
import { Session } from "../execution/session";
import { getRunButtonLabel } from "../execution/status";
import { findMachineByName, MACHINES } from "../machines";
import { pythonStatus, sendRequest } from "../runtime/python";
import { MARS_STEPS_PER_SECOND } from "../workspace/settings";
import { FullValues, isAbbreviated } from "./FullValues";
import { createProgramFile, loadStorageDirectory, persistOutputs } from "./files";
import { containKeyboardEvents } from "./keyboard";
import { Models, readModelAttributes } from "./Models";

const sheet = new CSSStyleSheet();
sheet.replaceSync(EMBED_STYLE);

/** Renders the machine that `host` describes. Returns its session, unless the machine name is unknown. */
export function mountMachine(host: HTMLElement): Session | undefined {
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  containKeyboardEvents(root);
  const getAttribute = (name: string) => host.getAttribute(name) ?? "";
  const machine = findMachineByName(getAttribute("machine") || "register");
  if (!machine) {
    const choices = MACHINES.map(({ name }) => name).join(", ");
    render(
      <div class="machine">
        <pre class="stop-message fault">{`unknown machine "${getAttribute("machine")}"; the choices are: ${choices}`}</pre>
      </div>,
      root,
    );
    return;
  }
  const settings = Object.fromEntries(
    ["dialect", "set", "input", "seed", "arguments", "bitmap"].map((name) => [name, getAttribute(name)]),
  );
  // An attribute without a value selects the storage that is private to this page.
  const storageName = host.hasAttribute("storage") ? getAttribute("storage") || location.pathname : "";
  const file = createProgramFile(
    machine,
    dedentText(host.textContent ?? ""),
    {
      ...settings,
      models: readModelAttributes(host),
      speed: parseSpeed(getAttribute("speed")),
      allowFiles: Boolean(storageName),
    },
    storageName && loadStorageDirectory(storageName),
  );
  const session = new Session(file);
  if (storageName) persistOutputs(session, storageName);
  const view = new EditorView({
    doc: file.text.value,
    root,
    extensions: [
      createBaseExtensions(`${machine.title} program`),
      bindFile(file),
      createAssistanceExtensions(),
    ],
  });
  const wasFocused = signal(false);
  view.contentDOM.addEventListener("focus", () => {
    wasFocused.value = true;
  });
  watchRun(view, file, () => session);
  watchAnalysis(view, () => {
    const descriptor = file.text.value && file.descriptor.value;
    const { set } = file.settings.value;
    const shouldAnalyse = wasFocused.value || pythonStatus.value === "ready";
    return descriptor && shouldAnalyse
      ? () => sendRequest("editor.analyse_program", descriptor, set)
      : undefined;
  });
  render(<Machine session={session} editor={view.dom} />, root);
  return session;
}

/** Returns the steps per second that the attribute `speed` names. */
function parseSpeed(speed: string): number {
  return speed.toLowerCase() === "mars" ? MARS_STEPS_PER_SECOND : Number(speed);
}

/** Returns `text` without its common indentation and its leading and trailing blank lines. */
function dedentText(text: string): string {
  const lines = text
    .trimEnd()
    .replace(/^\s*\n/, "")
    .split(/\r\n?|\n/);
  const indent = Math.min(...lines.map((line) => line.search(/\S/)).filter((column) => column >= 0));
  return lines.map((line) => line.slice(indent)).join("\n");
}

function Machine({ session, editor }: { session: Session; editor: HTMLElement }) {
  const isPlotted = useSignal(false);
  const label = getRunButtonLabel(session);
  const view = session.view.value;
  const isUpToDate = session.isUpToDate.value;
  // Some machines report their final state in the console. After a halt, only registers still have values.
  const hasState =
    view && !view.finalState && (view.status !== "halted" || session.file.machine.value?.hasRegisters);
  const { machine, settings } = session.file;
  const hasDisplay = view?.usesDisplay || (view && machine.value?.isByteAddressed && settings.value.bitmap);
  const toggleRun = () => (label === "Pause" ? session.pauseRun() : session.resumeRun());
  function stepProgram() {
    if (session.hasEnded.value) session.resetRun();
    session.executeCommand({ kind: "step" });
  }
  function runOnControlEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    toggleRun();
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: It only handles key events that bubble from its children.
    <div class="machine" part="machine" onKeyDown={runOnControlEnter}>
      <div class="editor" ref={(parent) => void (parent && !editor.parentNode && parent.append(editor))} />
      <div class="toolbar">
        <Button
          label={label === "Pause" ? label : "Run"}
          icon={label === "Pause" ? Pause : Play}
          variant="primary"
          onClick={toggleRun}
        />
        <Button label="Step" icon={Redo2} onClick={stepProgram} />
        <ToggleButton label="Plot" icon={Network} state={isPlotted} />
        {isUpToDate && (
          <Button
            label="Back"
            icon={Undo2}
            variant="icon"
            onClick={() => session.executeCommand({ kind: "back" })}
          />
        )}
        {view && <Button label="Reset" icon={RotateCcw} variant="icon" onClick={() => session.resetRun()} />}
        <span class="spacer" />
        {isUpToDate && view && <span class="muted steps">step {view.step}</span>}
        <StatusIndicator session={session} />
      </div>
      {hasDisplay && <Display session={session} />}
      {isUpToDate && hasState && !(hasDisplay && view?.status === "running") && <State session={session} />}
      {(view?.console.length ||
        view?.message ||
        view?.status === "waiting" ||
        session.errorMessage.value) && <Console session={session} />}
      {isUpToDate && isAbbreviated(view?.finalState) && <FullValues session={session} />}
      {session.file.machine.value?.hasModels && <Models session={session} />}
      {isPlotted.value && <Plot session={session} />}
    </div>
  );
}

function State({ session }: { session: Session }) {
  const { value: groups } = useQuery(
    () =>
      session.throttledView.value && (() => sendRequest("debugger.get_value_groups", session.id, "decimal")),
  ).value;
  // The stack and the current locals or registers come first, and the callers follow.
  const visibleGroups = session.file.machine.value?.isByteAddressed
    ? (groups ?? []).filter(({ location, isUnused }) => !location && !isUnused)
    : (groups ?? []).slice(0, 2);
  const hasAbbreviation = visibleGroups.some(({ values }) => values.some(({ text }) => isAbbreviated(text)));
  return (
    <>
      <div class="state">
        {visibleGroups.map(({ title, values }) => (
          <ValueGrid label={title} values={values.filter(({ isUninitialized }) => !isUninitialized)} />
        ))}
      </div>
      {hasAbbreviation && <FullValues session={session} />}
    </>
  );
}

function Plot({ session }: { session: Session }) {
  const queryResult = useQuery(() => {
    // Reading the text subscribes the query to edits.
    session.file.text.value;
    const descriptor = session.file.descriptor.value;
    return descriptor && (() => renderControlFlowGraph(descriptor));
  });
  const index = session.isUpToDate.value ? session.throttledView.value?.index : undefined;
  return (
    <GraphView
      label="The program's graph"
      queryResult={queryResult}
      current={queryResult.value.value?.nodes[index ?? -1]}
      isEmbedded
    />
  );
}
