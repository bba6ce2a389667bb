// The client side of one program's run. Python executes one time slice for each request, so the page pauses
// a run by not requesting the next slice.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { DebuggerCommand, RunOptions, RunView, TestCaseReference } from "../runtime/protocol";
import {
  formatError,
  getAllFileContents,
  getFileContent,
  restartCount,
  restartIfUnresponsive,
  sendRequest,
} from "../runtime/python";
import type { WorkFile } from "../workspace/file";
import { listWatchpoints } from "../workspace/watchpoints";
import { playTone } from "./tones";

/** Refresh intervals while a program runs. Shorter ones would slow the run on a small computer. */
const CONSOLE_INTERVAL_MS = 100;
const PANES_INTERVAL_MS = 400;

type Request = (() => Promise<RunView>) & { isSeek?: boolean };

/** The inputs that a run was started with. If any of them changes, the run is out of date. */
interface RunInputs {
  settings: string;
  texts: Map<string, string | undefined>;
  restartCount: number;
}

export const stepsPerSecond = signal(4);
/** Whether runs start with the profiler, which slows them. */
export const isProfilerEnabled = signal(false);
let sessionCount = 0;

export class Session {
  readonly id = ++sessionCount;
  readonly view = signal<RunView>();
  /** The same as `view`, but throttled to `PANES_INTERVAL_MS` while the program runs. Panes read this one. */
  readonly throttledView = signal<RunView>();
  readonly activity = signal<"idle" | "running" | "animating">("idle");
  /** Whether Run is executing the program, in contrast to a step or a seek. */
  readonly isResumed = computed(
    () => this.activity.value === "running" && this.commandKind.value === "resume",
  );
  private readonly commandKind = signal<DebuggerCommand["kind"]>();
  /** The error of the last request, or the empty string. */
  readonly errorMessage = signal("");
  /** One message for each invalid breakpoint or watchpoint. */
  readonly breakpointErrors = signal<string[]>([]);
  readonly seed = signal<string | null>(null);
  /** The test case that provides the run's input and settings, if any. */
  readonly test = signal<TestCaseReference & { name: string }>();
  /** The names of the files that the latest run was started from. They remain after it has ended. */
  sourceNames: string[] = [];

  private readonly inputs = signal<RunInputs>();
  readonly isStopped = computed(() => this.inputs.value?.restartCount !== restartCount.value);
  /** Whether a run exists, and its files and settings have not changed since it started. */
  readonly isUpToDate = computed(
    () =>
      !this.isStopped.value &&
      this.inputs.value?.settings === this.serializeSettings() &&
      [...this.inputs.value.texts].every(([name, text]) => getFileContent(name) === text),
  );
  readonly hasEnded = computed(() => ["halted", "fault", "limit"].includes(this.view.value?.status ?? ""));

  /** The options of the models that the file's settings select. A machine without models ignores them. */
  private readonly selectedModels = computed(() =>
    JSON.stringify(this.file.machine.value?.hasModels ? this.file.settings.value.models : {}),
  );
  /** The value of `selectedModels` that was last sent to the run. */
  private readonly sentModels = signal("");

  private queue: Request[] = [];
  private isProcessingQueue = false;
  /** Incremented by each stop. The response to a request of an earlier generation is dropped. */
  private generation = 0;
  private viewUpdateTime = 0;
  private throttledUpdateTime = 0;
  private continuationTimer?: ReturnType<typeof setTimeout>;

  constructor(
    readonly file: WorkFile,
    private readonly findFile: (name: string) => WorkFile | undefined = () => undefined,
  ) {
    effect(() => {
      // A condition may name a model's counter, so reading this signal checks the conditions again.
      this.sentModels.value;
      if (!this.isUpToDate.value) return;
      const files = [...(this.inputs.value?.texts.keys() ?? [])].flatMap((name) => findFile(name) ?? []);
      const breakpoints = Object.fromEntries(
        files.map(({ name, settings }) => [name, settings.value.breakpoints]),
      );
      const watchpoints = listWatchpoints(file);
      const { symbolBreakpoints } = file.settings.value;
      sendRequest("debugger.set_breakpoints", this.id, breakpoints, watchpoints, symbolBreakpoints).then(
        (errors) => (this.breakpointErrors.value = errors),
        (error) => (this.errorMessage.value = formatError(error)),
      );
    });
    effect(() => {
      const isAtRest = this.isUpToDate.value && this.activity.value === "idle";
      if (!isAtRest || this.sentModels.value === this.selectedModels.value) return;
      const options = JSON.parse(this.selectedModels.value);
      untracked(() => this.executeCommand({ kind: "set_models", options }));
    });
    const speed = computed(() => file.settings.value.speed);
    effect(() => {
      if (this.isUpToDate.value) sendRequest("debugger.set_speed", this.id, speed.value).catch(() => {});
    });
  }

  /** Returns whether the file `name` is one of the current run's inputs. */
  usesFile(name: string): boolean {
    return this.isUpToDate.peek() && Boolean(this.inputs.peek()?.texts.has(name));
  }

  /** Queues the debugger `command`. It starts a run first if there is no up-to-date one. */
  executeCommand(command: DebuggerCommand, activity: "running" | "animating" = "running"): void {
    const isSeek = command.kind === "seek";
    if (isSeek) this.queue = this.queue.filter((request) => !request.isSeek);
    this.commandKind.value = command.kind;
    this.activity.value = activity;
    this.enqueueRequest(Object.assign(() => this.sendCommand(command), { isSeek }));
  }

  /** Resumes the run, or starts a new one if it has ended. With `isAnimated`, it steps on a timer. */
  resumeRun(isAnimated = false): void {
    if (this.hasEnded.value) this.resetRun();
    if (isAnimated) this.executeCommand({ kind: "step_instruction" }, "animating");
    else this.executeCommand({ kind: "resume" });
  }

  pauseRun(): void {
    if (this.activity.value === "idle") return;
    // A run that has not finished starting has no state to keep.
    if (!this.isUpToDate.value) this.stopRun();
    else {
      this.cancelRequests();
      this.enqueueRequest(() => sendRequest("debugger.interrupt_command", this.id));
    }
  }

  /** Ends the run, and keeps its console output. */
  stopRun(): void {
    const wasRunning = this.isProcessingQueue || !this.isStopped.value;
    if (this.isProcessingQueue) restartIfUnresponsive();
    this.generation++;
    batch(() => {
      this.cancelRequests();
      this.inputs.value = undefined;
      this.breakpointErrors.value = [];
    });
    if (this.view.peek()?.status === "running") this.showFinalView();
    if (wasRunning) sendRequest("debugger.end_run", this.id).catch(() => {});
  }

  /** Replaces the view of a running program, which has only the end of the output, with a complete one. */
  private showFinalView(): void {
    const runningView = this.view.peek();
    sendRequest("debugger.interrupt_command", this.id).then(
      (view) => this.view.peek() === runningView && this.publishView(view),
      // If Python had to be restarted, the run is gone, and the last view stays.
      () => {},
    );
  }

  /** Frees most of the run's memory. It can still continue and go back. */
  releaseSnapshots(): void {
    if (!this.isStopped.peek()) sendRequest("debugger.release_snapshots", this.id).catch(() => {});
  }

  /** Ends the run, and clears its view. */
  resetRun(): void {
    this.publishView(undefined);
    this.stopRun();
  }

  /** Supplies `text` to the program. The empty string signals the end of the input. */
  supplyInput(text: string): void {
    if (this.activity.value === "idle") this.activity.value = "running";
    this.enqueueRequest(() => sendRequest("debugger.supply_input", this.id, text));
  }

  /** Closes the program's dialog with `answer`. Null cancels it. */
  answerDialog(answer: string | null): void {
    if (this.activity.value === "idle") this.activity.value = "running";
    this.enqueueRequest(() => sendRequest("debugger.answer_dialog", this.id, answer));
  }

  /** Presses `key` on the machine's keyboard. A run that is paused in its past keeps its later steps. */
  pressKey(key: string, isRepeat: boolean): void {
    const view = this.view.value;
    const isPausedInPast = this.activity.value === "idle" && view?.step !== view?.furthestStep;
    if (!this.isUpToDate.value || this.hasEnded.value || isPausedInPast) return;
    sendRequest("display.press_key", this.id, key, isRepeat).catch((error) => {
      this.errorMessage.value = formatError(error);
    });
  }

  async assignValue(target: string, expression: string): Promise<void> {
    this.publishView(await sendRequest("debugger.assign_value", this.id, target, expression));
  }

  private getStartOptions(): RunOptions {
    const settings = this.file.settings.value;
    const { set, input, memory, env, seed, maxSteps, sanitize, allowFiles, checkCalls } = settings;
    const options = { set, input, memory, env, seed, maxSteps, sanitize, allowFiles, checkCalls };
    return { ...options, arguments: settings.arguments, test: this.test.value };
  }

  private serializeSettings(): string {
    return JSON.stringify([this.file.descriptor.value, this.getStartOptions()]);
  }

  private async sendCommand(command: DebuggerCommand): Promise<RunView> {
    const generation = this.generation;
    if (this.file.pendingDetection) {
      await this.file.pendingDetection;
      if (generation !== this.generation) throw new Error("stopped while detecting the machine");
    }
    const descriptor = this.file.descriptor.value;
    if (descriptor && !this.isUpToDate.value) {
      this.inputs.value = undefined;
      this.publishView(undefined);
      const settings = this.serializeSettings();
      this.sentModels.value = this.selectedModels.value;
      const contents = getAllFileContents();
      const { files, seed } = await sendRequest(
        "debugger.start_run",
        this.id,
        descriptor,
        this.getStartOptions(),
        isProfilerEnabled.value,
        JSON.parse(this.selectedModels.value),
      );
      if (generation !== this.generation) throw new Error("stopped while starting");
      this.seed.value = seed;
      this.sourceNames = files;
      const texts = new Map(files.map((name) => [name, contents.get(name)]));
      this.inputs.value = { settings, texts, restartCount: restartCount.value };
    }
    const response = sendRequest("debugger.start_command", this.id, command);
    if (command.kind === "set_models") this.sentModels.value = JSON.stringify(command.options);
    return response;
  }

  private cancelRequests(): void {
    clearTimeout(this.continuationTimer);
    this.queue = [];
    this.activity.value = "idle";
  }

  private async enqueueRequest(request: Request): Promise<void> {
    clearTimeout(this.continuationTimer);
    this.errorMessage.value = "";
    this.queue.push(request);
    if (this.isProcessingQueue) return;
    this.isProcessingQueue = true;
    for (let nextRequest = this.queue.shift(); nextRequest; nextRequest = this.queue.shift()) {
      const generation = this.generation;
      await nextRequest().then(
        (view) => generation === this.generation && this.handleView(view),
        (error) => generation === this.generation && this.handleError(error),
      );
    }
    this.isProcessingQueue = false;
  }

  private handleView(view: RunView): void {
    const isAnimating = this.activity.value === "animating" && this.isUpToDate.value;
    for (const tone of view.tones) playTone(tone);
    batch(() => {
      for (const [name, line] of view.deletedBreakpoints) this.findFile(name)?.setBreakpoint(line);
      this.publishView(view);
      if (this.queue.length) return;
      if (view.status === "running") {
        const requestSlice = () =>
          sendRequest(
            this.isUpToDate.value ? "debugger.advance_command" : "debugger.interrupt_command",
            this.id,
          );
        if (!view.delaySeconds) this.queue.push(requestSlice);
        else
          this.continuationTimer = setTimeout(
            () => this.enqueueRequest(requestSlice),
            1000 * view.delaySeconds,
          );
      } else if (isAnimating && view.status === "paused" && !view.message) {
        const continueAnimation = () =>
          this.isUpToDate.value ? this.resumeRun(true) : this.cancelRequests();
        this.continuationTimer = setTimeout(continueAnimation, 1000 / stepsPerSecond.value);
      } else if (!(isAnimating && view.status === "waiting")) {
        this.activity.value = "idle";
      }
    });
  }

  private handleError(error: unknown): void {
    this.cancelRequests();
    this.errorMessage.value = formatError(error);
  }

  private publishView(view: RunView | undefined): void {
    const now = performance.now();
    // A running program has a location only at a low speed, at which each step is meant to be seen.
    const isUnthrottled =
      view?.status !== "running" || this.view.peek()?.status !== "running" || Boolean(view.location);
    if (isUnthrottled || now > this.viewUpdateTime + CONSOLE_INTERVAL_MS) {
      this.view.value = view;
      this.viewUpdateTime = now;
    }
    if (isUnthrottled || now > this.throttledUpdateTime + PANES_INTERVAL_MS) {
      this.throttledView.value = view;
      this.throttledUpdateTime = now;
    }
  }
}
