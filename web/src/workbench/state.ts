// The state that the panes share: the active program, its session, its analysis and its profile.
import { computed, effect, signal, untracked } from "@preact/signals";
import { type QueryResult, watchQuery } from "../components/queries";
import { isProfilerEnabled, Session } from "../execution/session";
import { findDefaultMachineName } from "../machines";
import type { Analysis, FileLocation, HeatMetric, NumberBase, RunProfile } from "../runtime/protocol";
import { filesVersion, sendRequest } from "../runtime/python";
import type { WorkFile } from "../workspace/file";
import { createPreference, preferences } from "../workspace/storage";
import { workspace } from "../workspace/workspace";

/** Snapshots take much memory, so only the runs of this many recently used programs keep theirs. */
const MAX_RUNS_WITH_SNAPSHOTS = 2;

export const numberBase = createPreference<NumberBase>("base", ["decimal", "unsigned", "hex", "binary"]);
export const showsHeatMap = createPreference("heat", [false, true]);
/** What the heat in the editor counts: steps, or the events of a model. */
export const heatMetric = signal<HeatMetric>("steps");
export const expandsMacros = createPreference("expand", [false, true]);

/**
 * The active program's session. Viewing a memory file or stepping into an included file does not change it.
 */
export const activeSession = signal<Session>();
export const activeProgram = computed(() => activeSession.value?.file);
/** The active session, if its run is up to date. */
export const liveSession = computed(() =>
  activeSession.value?.isUpToDate.value ? activeSession.value : undefined,
);
/** The analysis of the file in the active tab. */
export const analysis = signal<QueryResult<Analysis>>({});
export const profile = signal<RunProfile>();
/** The location that the editor must select next. The editor clears it afterwards. */
export const requestedLocation = signal<FileLocation>();

/** Returns the active program's descriptor, and subscribes the calling query to every file change. */
export function getActiveDescriptor() {
  filesVersion.value;
  const file = activeProgram.value;
  return file?.isAwaitingDetection.value ? undefined : file?.descriptor.value;
}

/** Opens the file of `location`, and selects its range. */
export async function revealLocation(location: FileLocation): Promise<void> {
  await workspace.openFileByName(location.file);
  requestedLocation.value = location;
}

export const getLineLocation = (file: string, line: number): FileLocation => ({
  file,
  range: [line - 1, 0, line - 1, 0],
});

/** The sessions of the open tabs, the most recently used first. */
let sessions: Session[] = [];

function selectProgram(file: WorkFile | undefined): void {
  if (file === activeProgram.value) return;
  activeSession.value?.pauseRun();
  const selected =
    file &&
    (sessions.find((existing) => existing.file === file) ??
      new Session(file, (name) => workspace.findFile(name)));
  if (selected) sessions = [selected, ...sessions.filter((other) => other !== selected)];
  sessions[MAX_RUNS_WITH_SNAPSHOTS]?.releaseSnapshots();
  activeSession.value = selected;
  if (file) preferences.set("program", file.name);
}

function endClosedSessions(tabs: readonly WorkFile[]): void {
  for (const closed of sessions.filter(({ file }) => !tabs.includes(file))) closed.resetRun();
  sessions = sessions.filter(({ file }) => tabs.includes(file));
}

/** Asks Python for the machine of `file`, if its extension does not determine one. */
function detectMachine(file: WorkFile | undefined): void {
  if (!file || !findDefaultMachineName(file.name)) return;
  // Reading the signal repeats the detection after each edit.
  file.text.value;
  file.isAwaitingDetection.value = !file.detectedMachine.peek();
  file.pendingDetection = untracked(() => sendRequest("files.detect_machine", file.name))
    .then(
      (machine) => (file.detectedMachine.value = machine),
      // The requests that analyze or run the file report why Python has failed.
      () => {},
    )
    .finally(() => (file.isAwaitingDetection.value = false));
}

/** Starts the effects that keep the active session, its open file and its profile up to date. */
export function startSessionTracking(): void {
  effect(() => detectMachine(workspace.active.value));
  // After a reload, the active tab may be an included file.
  effect(() =>
    detectMachine(activeProgram.value === workspace.active.peek() ? undefined : activeProgram.value),
  );

  effect(() => {
    const file = workspace.active.value;
    const tabs = workspace.tabs.value;
    const isProgram = (tab?: WorkFile) => tab?.machine.value && tab.backend.kind !== "library";
    // After a reload, the program is the same as before, also if a spec is the active tab.
    const currentName = activeProgram.peek()?.name ?? preferences.get("program");
    const current = tabs.find((tab) => tab.name === currentName && isProgram(tab));
    const next =
      file && isProgram(file) && !(current && activeSession.peek()?.usesFile(file.name)) ? file : current;
    untracked(() => {
      selectProgram(next ?? tabs.find(isProgram));
      endClosedSessions(tabs);
    });
  });

  effect(() => {
    const view = liveSession.value?.throttledView.value;
    const isAtLine =
      view && view.status !== "running" && view.status !== "halted" && view.status !== "waiting";
    if (isAtLine && view.location) workspace.openFileByName(view.location.file);
  });

  effect(() => {
    isProfilerEnabled.value = showsHeatMap.value;
    if (!showsHeatMap.value) heatMetric.value = "steps";
    const session = liveSession.value;
    const lacksProfile =
      session?.view.value?.hasProfiler === false &&
      session.activity.value === "idle" &&
      !session.errorMessage.value;
    if (showsHeatMap.value && lacksProfile)
      untracked(() => session.executeCommand({ kind: "enable_profiler" }));
  });

  watchQuery(
    () => {
      const session = liveSession.value;
      const expand = expandsMacros.value;
      const metric = heatMetric.value;
      return showsHeatMap.value && session?.throttledView.value
        ? () => sendRequest("debugger.get_profile", session.id, expand, metric)
        : undefined;
    },
    ({ value }) => {
      profile.value = value ?? undefined;
    },
  );
}
