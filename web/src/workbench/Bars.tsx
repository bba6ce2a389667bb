// The header with the run controls and the menu, and the timeline in the footer.
import { useSignal } from "@preact/signals";
import { Ellipsis, FolderOpen, Library, Pause, Play, Share2, SlidersHorizontal } from "lucide-preact";
import { Select } from "../components/Select";
import { StatusIndicator } from "../components/StatusIndicator";
import { stepsPerSecond } from "../execution/session";
import { getRunButtonLabel } from "../execution/status";
import { workspace } from "../workspace/workspace";
import { CommandButton } from "./CommandButton";
import { COMMANDS } from "./commands";
import { resetLayout, showPane } from "./dock";
import { PANES } from "./panes";
import { activeSession, liveSession } from "./state";
import { theme } from "./theme";

const SPEEDS = Object.fromEntries([1, 2, 4, 10, 30, 100].map((speed) => [speed, `${speed}/s`]));
/** The number of slider positions. Python converts a fraction of it into a step count of any size. */
const SLIDER_RESOLUTION = 10_000;

export function Header() {
  return (
    <header class="header">
      <nav aria-label="Programs">
        <h1>
          <img src="assets/icon.svg" alt="" width={24} height={24} />
          <WorkspaceName />
        </h1>
        <CommandButton command={COMMANDS.files} icon={FolderOpen} variant="responsive" />
        <CommandButton command={COMMANDS.examples} icon={Library} variant="responsive" />
      </nav>
      <Controls />
      <div class="secondary-actions">
        <CommandButton command={COMMANDS.settings} icon={SlidersHorizontal} variant="responsive" />
        <CommandButton command={COMMANDS.share} icon={Share2} variant="responsive" />
        <Menu />
      </div>
    </header>
  );
}

function WorkspaceName() {
  const name = workspace.disk?.directoryName.value;
  return name ? (
    <span class="directory-name" title={`Tickwork edits ${name} on disk`}>
      <bdi>{name}</bdi>
    </span>
  ) : (
    <span>Tickwork</span>
  );
}

function Controls() {
  const label = getRunButtonLabel(activeSession.value);
  return (
    // biome-ignore lint/a11y/useSemanticElements: A fieldset is for form fields.
    <div class="controls" role="group" aria-label="Run controls">
      <CommandButton
        command={COMMANDS.run}
        label={label}
        icon={label === "Pause" ? Pause : Play}
        variant="primary"
      />
      <div class="button-group">
        <CommandButton command={COMMANDS.stop} />
        <CommandButton command={COMMANDS.restart} />
      </div>
      <div class="button-group">
        <CommandButton command={COMMANDS.reverse} />
        <CommandButton command={COMMANDS.back} variant="responsive" />
        <CommandButton command={COMMANDS.step} variant="responsive" />
        <CommandButton command={COMMANDS.next} />
        <CommandButton command={COMMANDS.finish} />
      </div>
    </div>
  );
}

function Menu() {
  const closeMenu = () => document.getElementById("menu")?.hidePopover();
  const renderItem = (label: string, action: () => unknown) => (
    <button
      type="button"
      class="entry"
      onClick={() => {
        closeMenu();
        action();
      }}
    >
      {label}
    </button>
  );
  return (
    <>
      <button
        type="button"
        class="button icon"
        popovertarget="menu"
        aria-label="Panes, theme and help"
        title="Panes, theme and help"
      >
        <Ellipsis size={16} aria-hidden />
      </button>
      <div id="menu" class="menu" popover="auto">
        <h2>Show a pane</h2>
        <div class="menu-panes">
          {Object.entries(PANES)
            .filter(([, { isAvailable }]) => !isAvailable || isAvailable())
            .map(([id, { title }]) => renderItem(title, () => showPane(id)))}
        </div>
        <hr />
        {renderItem("Reset the layout", resetLayout)}
        <div class="row menu-choice">
          Theme
          <Select
            label="Theme"
            value={theme.value}
            options={{ system: "System", light: "Light", dark: "Dark" }}
            onChange={(selected) => {
              theme.value = selected;
            }}
          />
        </div>
        <hr />
        {renderItem(COMMANDS.commands.label, COMMANDS.commands.execute)}
        <a class="entry" href="assets/tickwork-licences.txt" target="_blank" rel="noopener">
          Licences
        </a>
      </div>
    </>
  );
}

export function Timeline() {
  const session = liveSession.value;
  const view = session?.view.value;
  // During a drag, the thumb follows the pointer, because the run may not have arrived yet.
  const draggedFraction = useSignal<number>();
  const fraction = draggedFraction.value ?? view?.fraction ?? 0;
  const endDrag = () => {
    draggedFraction.value = undefined;
  };
  function stepByKey(event: KeyboardEvent) {
    const command = { ArrowLeft: COMMANDS.back, ArrowRight: COMMANDS.step }[event.key];
    if (!command) return;
    event.preventDefault();
    command.execute();
  }
  return (
    <footer class="timeline">
      <StatusIndicator session={activeSession.value} />
      <input
        type="range"
        aria-label="Timeline"
        aria-valuetext={view ? `step ${view.step} of ${view.furthestStep}` : "no run"}
        max={SLIDER_RESOLUTION}
        value={fraction * SLIDER_RESOLUTION}
        style={{ "--fraction": fraction }}
        disabled={!view || view.furthestStep === "0"}
        onInput={({ currentTarget }) => {
          draggedFraction.value = currentTarget.valueAsNumber / SLIDER_RESOLUTION;
          session?.executeCommand({ kind: "seek", fraction: draggedFraction.value });
        }}
        onChange={endDrag}
        onPointerUp={endDrag}
        onKeyDown={stepByKey}
      />
      <button
        type="button"
        class="button steps"
        style={{ "--digits": view?.furthestStep.length ?? 1 }}
        title={COMMANDS.goto.label}
        onClick={COMMANDS.goto.execute}
      >
        <span class="muted">Step</span> {view?.step ?? 0}
        {view && view.furthestStep !== view.step && (
          <span class="muted furthest-step"> of {view.furthestStep}</span>
        )}
      </button>
      <div class="button-group">
        <CommandButton
          command={COMMANDS.animate}
          variant="responsive"
          pressed={activeSession.value?.activity.value === "animating"}
        />
        <Select
          label="Steps per second"
          value={String(stepsPerSecond.value)}
          options={SPEEDS}
          onChange={(speed) => {
            stepsPerSecond.value = Number(speed);
          }}
        />
      </div>
    </footer>
  );
}
