// Breakpoints, watchpoints and displayed expressions, and a field that evaluates an expression.
import { signal } from "@preact/signals";
import { CircleDot, Eye, History, Pin, SlidersHorizontal, X } from "lucide-preact";
import { Button } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { ErrorMessage } from "../../components/Message";
import { useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import { TextField } from "../../components/TextField";
import { getMarkerClass } from "../../editor/breakpoints";
import type { Session } from "../../execution/session";
import type { Breakpoint, NumberBase, Watchpoint, WatchpointKind } from "../../runtime/protocol";
import { sendRequest } from "../../runtime/python";
import type { WorkFile } from "../../workspace/file";
import { listWatchpoints, updateWatchpoint } from "../../workspace/watchpoints";
import { showBreakpointDialog, showWatchpointDialog } from "../dialogs/BreakpointOptions";
import { setWatchpoint } from "../dialogs/Inspector";
import { runAction } from "../notices";
import { activeSession, getLineLocation, liveSession, numberBase, revealLocation } from "../state";
import { DisplayedExpressions, setDisplay } from "./DisplayedExpressions";

const WATCHPOINT_KINDS: Record<WatchpointKind, string> = {
  write: "On a change",
  read: "On a read",
  access: "On any access",
};

const expression = signal("");

export function Breakpoints() {
  const session = activeSession.value;
  if (!session) return <EmptyState icon={CircleDot} text="Open a program to set breakpoints in it." />;
  const { file } = session;
  const { breakpoints, watchpoints, displays } = file.settings.value;
  return (
    <>
      <ExpressionBar session={session} />
      {breakpoints.length + watchpoints.length + displays.length === 0 ? (
        <EmptyState icon={CircleDot} text="Click a line's number, or press `F9`, to pause there." />
      ) : (
        <ul class="list scrolling">
          <DisplayedExpressions file={file} />
          {breakpoints.map((breakpoint) => (
            <BreakpointRow key={breakpoint.line} file={file} breakpoint={breakpoint} />
          ))}
          {listWatchpoints(file).map((watchpoint) => (
            <WatchpointRow key={watchpoint.expression} session={session} watchpoint={watchpoint} />
          ))}
          {session.breakpointErrors.value.map((text) => (
            <li class="indented">
              <ErrorMessage text={text} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function BreakpointRow({ file, breakpoint }: { file: WorkFile; breakpoint: Breakpoint }) {
  const { line, condition, ignoreCount, isTemporary } = breakpoint;
  return (
    <li class="row breakpoint-row">
      <button type="button" class="entry" onClick={() => revealLocation(getLineLocation(file.name, line))}>
        <span class={getMarkerClass(breakpoint)} />
        Line {line}
        {isTemporary && ", temporary"}
        {formatIgnoreCount(ignoreCount)}
        <code class="truncated muted">{file.text.value.split("\n", line).at(-1)?.trim()}</code>
      </button>
      <TextField
        label={`Condition on line ${line}`}
        placeholder="always"
        value={condition}
        onInput={(text) => file.setBreakpoint(line, { ...breakpoint, condition: text })}
      />
      <Button
        label={`Edit the breakpoint on line ${line}`}
        icon={SlidersHorizontal}
        variant="icon"
        onClick={() => showBreakpointDialog(file, line)}
      />
      <Button
        label={`Remove the breakpoint on line ${line}`}
        icon={X}
        variant="icon"
        onClick={() => file.setBreakpoint(line)}
      />
    </li>
  );
}

function WatchpointRow({ session, watchpoint }: { session: Session; watchpoint: Watchpoint }) {
  const { expression: watched, kind, condition, ignoreCount } = watchpoint;
  return (
    <li class="row breakpoint-row">
      <span class="entry">
        <Eye size={14} aria-hidden />
        <span class="truncated">
          <code>{watched}</code>
          {condition && (
            <>
              , if <code>{condition}</code>
            </>
          )}
          {formatIgnoreCount(ignoreCount)}
        </span>
      </span>
      <Select
        label={`Kind of the watchpoint on ${watched}`}
        value={kind}
        options={WATCHPOINT_KINDS}
        onChange={(selected) => updateWatchpoint(session.file, { ...watchpoint, kind: selected })}
      />
      <Button
        label={`Edit the watchpoint on ${watched}`}
        icon={SlidersHorizontal}
        variant="icon"
        onClick={() => showWatchpointDialog(session.file, watchpoint)}
      />
      <Button
        label={`Stop watching ${watched}`}
        icon={X}
        variant="icon"
        onClick={() => setWatchpoint(session, watched, false)}
      />
    </li>
  );
}

const formatIgnoreCount = (ignoreCount?: number) =>
  ignoreCount ? `, from hit ${(ignoreCount + 1).toLocaleString("en")}` : "";

/** Returns whether `text` starts with a format, as `/4dw array` does. */
const hasFormat = (text: string) => text.startsWith("/");

/** Returns the current value of `text` in the run of `session`, in its own format or else in `base`. */
async function evaluateText(session: Session, text: string, base: NumberBase): Promise<string | undefined> {
  if (hasFormat(text))
    return new Map(await sendRequest("inspection.format_displays", session.id, [text], base)).get(text);
  const texts = await sendRequest("debugger.evaluate_expression", session.id, text);
  return `= ${texts[base] ?? Object.values(texts)[0]}`;
}

/** Watches what `text` means at the current step. Without a run, it is resolved when one starts. */
async function addWatchpoint(session: Session, text: string): Promise<void> {
  const qualified = session.isUpToDate.value
    ? await sendRequest("debugger.qualify_watchpoint", session.id, text)
    : text;
  setWatchpoint(session, qualified, true);
}

function ExpressionBar({ session }: { session: Session }) {
  const { value, errorMessage } = useQuery(() => {
    const currentSession = liveSession.value;
    const text = expression.value.trim();
    const base = numberBase.value;
    return currentSession?.throttledView.value && text
      ? () => evaluateText(currentSession, text, base)
      : undefined;
  }).value;
  const text = expression.value.trim();
  return (
    <>
      <div class="toolbar">
        <TextField label="Expression" placeholder="A name or an expression" value={expression} />
        <Button
          label="Why?"
          icon={History}
          disabled={!value || hasFormat(text)}
          onClick={() => session.executeCommand({ kind: "seek_last_write", expression: text })}
        />
        <Button
          label="Watch"
          icon={Eye}
          disabled={!text || hasFormat(text) || session.file.settings.value.watchpoints.includes(text)}
          onClick={() => runAction(() => addWatchpoint(session, text))}
        />
        <Button
          label="Display"
          icon={Pin}
          disabled={!text || session.file.settings.value.displays.includes(text)}
          onClick={() => setDisplay(session.file, text, true)}
        />
      </div>
      {(value || errorMessage) && (
        <output class="toolbar">{value ? <code>{value}</code> : <ErrorMessage text={errorMessage} />}</output>
      )}
    </>
  );
}
