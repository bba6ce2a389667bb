// The `run` and `plot` API of register-machine.js. The results are unstyled, so the host page styles them.
import { effect } from "@preact/signals";
import { render } from "preact";
import { renderControlFlowGraph } from "../components/control-flow-graph";
import { parseGraphSvg } from "../components/graph-viewport";
import { Session } from "../execution/session";
import { MACHINES } from "../machines";
import type { Machine, ProgramDescriptor } from "../runtime/protocol";
import { formatError, sendRequest, setFileContent } from "../runtime/python";
import { isAbbreviated } from "./FullValues";
import { createProgramFile } from "./files";

const REGISTER = MACHINES.find(({ name }) => name === "register") as Machine;

const WRAPPED_TEXT = { whiteSpace: "pre-wrap", overflowWrap: "anywhere" };

function Result({
  session,
  warnings,
  fullValues,
}: {
  session: Session;
  warnings: string;
  fullValues?: string;
}) {
  const view = session.throttledView.value;
  const isRunning = session.activity.value !== "idle";
  const line = view?.location && view.status !== "halted" ? `line ${view.location.range[0] + 1}: ` : "";
  const steps = `${view?.step} ${view?.step === "1" ? "step" : "steps"}`;
  const stopMessage = isRunning ? "Running" : view?.status === "running" ? "Stopped" : line + view?.message;
  const trace = view?.console.map(({ text }) => text).join("");
  const parts = [
    warnings,
    session.errorMessage.value,
    trace,
    view && `${stopMessage}, after ${steps}\n${view.finalState ?? ""}`,
  ];
  return (
    <>
      {parts.filter(Boolean).map((text) => (
        <pre style={WRAPPED_TEXT}>{text}</pre>
      ))}
      {fullValues && (
        <details>
          <summary>Show long values in full</summary>
          <pre style={WRAPPED_TEXT}>{fullValues}</pre>
        </details>
      )}
      {isRunning && (
        <button type="button" onClick={() => session.pauseRun()}>
          Stop
        </button>
      )}
    </>
  );
}

export async function renderRun(result: HTMLElement, source: string): Promise<void> {
  const file = createProgramFile(REGISTER, source);
  const session = new Session(file);
  const warnings = await sendRequest(
    "editor.format_warnings",
    file.descriptor.value as ProgramDescriptor,
  ).catch(() => "");
  result.replaceChildren();
  session.resumeRun();
  render(<Result session={session} warnings={warnings} />, result);
  // A page may clear its output, and with it the Stop button.
  const detachTimer = setInterval(() => result.isConnected || session.pauseRun(), 1000);
  await new Promise<void>((resolve) =>
    effect(() => {
      // The timer fires after the render that the same change triggers.
      if (session.activity.value === "idle") setTimeout(resolve);
    }),
  );
  clearInterval(detachTimer);
  if (isAbbreviated(session.view.value?.finalState)) {
    const fullValues = await sendRequest("debugger.format_full_values", session.id).catch(formatError);
    render(<Result session={session} warnings={warnings} fullValues={fullValues} />, result);
  }
  session.stopRun();
  setFileContent(file.name);
}

export async function renderPlot(result: HTMLElement, source: string, height: string): Promise<void> {
  const file = createProgramFile(REGISTER, source);
  try {
    const { svg } = await renderControlFlowGraph(file.descriptor.value as ProgramDescriptor);
    const { svgElement } = parseGraphSvg(svg);
    Object.assign(svgElement, { role: "img", ariaLabel: "The register machine's graph" });
    Object.assign(svgElement.style, { display: "block", width: "100%", height });
    result.replaceChildren(svgElement);
  } catch (error) {
    result.replaceChildren(Object.assign(document.createElement("pre"), { textContent: formatError(error) }));
  }
  setFileContent(file.name);
}
