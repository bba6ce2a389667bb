// Declares each command once. The buttons, the shortcuts and the command list are derived from `COMMANDS`.
// No shortcut uses Alt: AltGr, which types `@`, `[` and `\` on many keyboards, is reported as Ctrl+Alt.
import {
  ArrowDownToDot,
  ArrowUpFromDot,
  Download,
  Footprints,
  Play,
  RedoDot,
  Rewind,
  RotateCcw,
  Square,
  UndoDot,
} from "lucide-preact";
import type { Session } from "../execution/session";
import type { SimpleCommand } from "../runtime/protocol";
import { workspace } from "../workspace/workspace";
import { showBreakpointDialog } from "./dialogs/BreakpointOptions";
import { Commands } from "./dialogs/Commands";
import { Files } from "./dialogs/Files";
import { Gallery } from "./dialogs/Gallery";
import { NewFile } from "./dialogs/NewFile";
import { PromptDialog } from "./dialogs/Prompt";
import { RunSettings } from "./dialogs/RunSettings";
import { showShareDialog } from "./dialogs/Share";
import * as editorCommands from "./editor-commands";
import { chooseFiles, downloadWorkFile, downloadWorkspace } from "./files";
import { showDialog, showNotice } from "./notices";
import { describeSaveState } from "./SaveStatus";
import type { Command } from "./shortcuts";
import { activeProgram, activeSession, liveSession } from "./state";

/**
 * Returns the members of a command that applies `action` to a target, and is enabled if `findTarget` finds
 * one.
 */
function createConditionalAction<T>(findTarget: () => T | undefined | false, action: (target: T) => unknown) {
  return {
    isEnabled: () => Boolean(findTarget()),
    execute() {
      const target = findTarget();
      return target && action(target);
    },
  };
}

const getSession = () => activeSession.value;
const getUnfinishedSession = () =>
  !(liveSession.value && activeSession.value?.hasEnded.value) && activeSession.value;
const getReversibleSession = () => liveSession.value?.view.value?.step !== "0" && liveSession.value;
const getActiveFile = () => workspace.active.value;
/** Includes a file with an unknown extension, because its settings can select a machine. */
const getConfigurableFile = () =>
  getActiveFile()?.isData || getActiveFile()?.backend.kind === "library"
    ? activeProgram.value
    : getActiveFile();
const createSessionAction = (kind: SimpleCommand["kind"]) => (session: Session) =>
  session.executeCommand({ kind });

/** Returns the members of a command that runs to the line of the cursor in the way that `kind` selects. */
const createRunToCursorAction = (kind: "advance_to" | "run_until") =>
  createConditionalAction(
    () => getUnfinishedSession() && editorCommands.getCursor(),
    ({ file, position }) =>
      getSession()?.executeCommand({ kind, expression: `${file.name}:${position[1] + 1}` }),
  );

function restartRun(session: Session): void {
  session.resetRun();
  session.executeCommand({ kind: "goto", expression: "0" });
}

function showStepDialog(session: Session): void {
  const goToStep = (expression: string) => session.executeCommand({ kind: "goto", expression });
  const help = "Any step, before or after this one, such as `1000` or `10^9`.";
  showDialog(<PromptDialog title="Go to a step" label="Step" help={help} button="Go" onSubmit={goToStep} />);
}

function showCommandList(): void {
  showDialog(<Commands commands={Object.values<Command>(COMMANDS)} />);
}

export const COMMANDS = {
  run: {
    label: "Run or pause",
    icon: Play,
    shortcut: "Ctrl+Enter",
    ...createConditionalAction(getSession, (session) =>
      session.activity.value === "idle" ? session.resumeRun() : session.pauseRun(),
    ),
  },
  stop: {
    label: "Stop",
    icon: Square,
    shortcut: "Ctrl+Shift+Enter",
    ...createConditionalAction(
      () => (liveSession.value || getSession()?.activity.value !== "idle") && getSession(),
      (session) => session.stopRun(),
    ),
  },
  restart: { label: "Restart", icon: RotateCcw, ...createConditionalAction(getSession, restartRun) },
  reverse: {
    label: "Run backwards",
    icon: Rewind,
    shortcut: "Shift+F7",
    ...createConditionalAction(getReversibleSession, createSessionAction("reverse")),
  },
  back: {
    label: "Step back",
    icon: UndoDot,
    shortcut: "F7",
    ...createConditionalAction(getReversibleSession, createSessionAction("back")),
  },
  step: {
    label: "Step",
    icon: ArrowDownToDot,
    shortcut: "F8",
    ...createConditionalAction(getUnfinishedSession, createSessionAction("step")),
  },
  next: {
    label: "Step over",
    icon: RedoDot,
    shortcut: "F10",
    ...createConditionalAction(getUnfinishedSession, createSessionAction("next")),
  },
  finish: {
    label: "Step out",
    icon: ArrowUpFromDot,
    shortcut: "Shift+F8",
    ...createConditionalAction(
      () => liveSession.value && getUnfinishedSession(),
      createSessionAction("finish"),
    ),
  },
  advance: { label: "Run to the cursor", shortcut: "Ctrl+F10", ...createRunToCursorAction("advance_to") },
  until: { label: "Run to the cursor in this call", ...createRunToCursorAction("run_until") },
  leaveLoop: {
    label: "Run until the loop ends",
    ...createConditionalAction(getUnfinishedSession, createSessionAction("leave_loop")),
  },
  animate: {
    label: "Animate",
    icon: Footprints,
    ...createConditionalAction(getSession, (session) =>
      session.activity.value === "animating" ? session.pauseRun() : session.resumeRun(true),
    ),
  },
  goto: { label: "Go to a step", ...createConditionalAction(getSession, showStepDialog) },
  breakpoint: {
    label: "Set or clear a breakpoint",
    shortcut: "F9",
    ...createConditionalAction(editorCommands.getCursor, ({ file, position }) =>
      file.toggleBreakpoint(position[1] + 1),
    ),
  },
  condition: {
    label: "Breakpoint with a condition or an ignore count",
    shortcut: "Shift+F9",
    ...createConditionalAction(editorCommands.getCursor, ({ file, position }) =>
      showBreakpointDialog(file, position[1] + 1),
    ),
  },
  temporaryBreakpoint: {
    label: "Set a temporary breakpoint",
    shortcut: "Ctrl+F9",
    ...createConditionalAction(editorCommands.getCursor, ({ file, position: [, line] }) =>
      file.setBreakpoint(line + 1, { condition: "", ...file.findBreakpoint(line + 1), isTemporary: true }),
    ),
  },
  describe: {
    label: "Explain the token at the cursor",
    shortcut: "Ctrl+I",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.showHover),
  },
  definition: {
    label: "Go to the definition",
    shortcut: "Ctrl+B",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.goToDefinition),
  },
  references: {
    label: "Find references",
    shortcut: "Ctrl+Shift+B",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.findReferences),
  },
  outline: {
    label: "Go to a label, macro or function",
    shortcut: "Ctrl+Shift+O",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.showOutline),
  },
  rename: {
    label: "Rename the symbol at the cursor",
    shortcut: "F2",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.showRenameDialog),
  },
  formatFile: {
    label: "Format the file",
    shortcut: "Ctrl+Shift+F",
    ...createConditionalAction(editorCommands.getCursor, editorCommands.formatFile),
  },
  files: { label: "Files", execute: () => showDialog(<Files />) },
  examples: { label: "Examples", execute: () => showDialog(<Gallery />) },
  create: { label: "New file", execute: () => showDialog(<NewFile />) },
  open: { label: "Open from this device", shortcut: "Ctrl+O", execute: chooseFiles },
  download: {
    label: "Download",
    icon: Download,
    ...createConditionalAction(getActiveFile, downloadWorkFile),
  },
  downloadAll: { label: "Download all files", execute: downloadWorkspace },
  save: { label: "Save", shortcut: "Ctrl+S", execute: () => showNotice(describeSaveState(getActiveFile())) },
  settings: {
    label: "Settings",
    ...createConditionalAction(getConfigurableFile, (file) => showDialog(<RunSettings file={file} />)),
  },
  share: {
    label: "Share",
    ...createConditionalAction(() => activeProgram.value ?? getActiveFile(), showShareDialog),
  },
  commands: { label: "Commands and keys", shortcut: "F1", execute: showCommandList },
} satisfies Record<string, Command>;
