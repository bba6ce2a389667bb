// Arranges the panes with Dockview. Wide, narrow and short windows each have their own stored layout.

import { computed, effect, untracked } from "@preact/signals";
import {
  createDockview,
  type DockviewApi,
  type IContentRenderer,
  type ITabRenderer,
  type SerializedDockview,
} from "dockview";
import { X } from "lucide-preact";
import { type FunctionComponent, render } from "preact";
import { preferences } from "../workspace/storage";

export interface PaneDefinition {
  title: string;
  /** The id of the first pane of the group that this pane is in by default. */
  defaultGroup: "console" | "state" | "graph";
  Pane: FunctionComponent;
  Badge?: FunctionComponent;
  /** Reads signals, and returns whether the pane applies to the active program. Its tab exists only then. */
  isAvailable?(): boolean | undefined;
}

const narrowWindowQuery = matchMedia("(max-width: 760px)");
const shortWindowQuery = matchMedia("(max-height: 500px) and (min-aspect-ratio: 4/3)");
const getLayoutKey = () =>
  `layout/${shortWindowQuery.matches ? "short" : narrowWindowQuery.matches ? "narrow" : "wide"}`;

let dock: DockviewApi;
let paneDefinitions: Record<string, PaneDefinition>;

function isPaneAvailable(id: string): boolean {
  const { isAvailable } = paneDefinitions[id] ?? {};
  return !isAvailable || Boolean(isAvailable());
}

/** Returns the renderer of the pane `id`. A hidden pane is unmounted, so that it sends no requests. */
function createContentRenderer(id: string, Pane: FunctionComponent): IContentRenderer {
  const element = Object.assign(document.createElement("div"), { className: `pane pane-${id}` });
  return {
    element,
    init({ api }) {
      const renderPane = () => render(api.isVisible ? <Pane /> : null, element);
      api.onDidVisibilityChange(renderPane);
      renderPane();
    },
    dispose: () => render(null, element),
  };
}

function createTabRenderer(id: string): ITabRenderer {
  const element = Object.assign(document.createElement("div"), { className: "pane-tab" });
  const { title, Badge } = paneDefinitions[id] ?? {};
  // ARIA forbids a button inside a tab. Keyboard users close the tab with the Delete key.
  const closeIcon = (
    <X
      class="close-icon"
      size={13}
      aria-hidden
      onPointerDown={(event) => event.preventDefault()}
      onClick={() => dock.getPanel(id)?.api.close()}
    />
  );
  return {
    element,
    init: () => render([title, Badge && <Badge />, closeIcon], element),
    dispose: () => render(null, element),
  };
}

/** Adds the panes `ids` as one tab group, in `direction` from the panel `referenceId`. */
function addGroup(ids: string[], referenceId: string, direction: "right" | "below" | "within"): void {
  for (const [index, id] of ids.entries()) {
    const position = index
      ? { referencePanel: ids[0] as string }
      : { referencePanel: referenceId, direction };
    dock.addPanel({ id, component: id, title: paneDefinitions[id]?.title, position, inactive: index > 0 });
  }
}

export function resetLayout(): void {
  dock.clear();
  const editor = dock.addPanel({ id: "editor", component: "editor", title: "Editor" });
  editor.group.header.hidden = true;
  editor.group.locked = true;
  const listPaneIds = (defaultGroup?: string) =>
    Object.keys(paneDefinitions).filter(
      (id) => isPaneAvailable(id) && (!defaultGroup || paneDefinitions[id]?.defaultGroup === defaultGroup),
    );
  if (narrowWindowQuery.matches || shortWindowQuery.matches) {
    addGroup(listPaneIds(), "editor", shortWindowQuery.matches ? "right" : "below");
    editor.api.setSize(
      shortWindowQuery.matches ? { width: dock.width * 0.55 } : { height: dock.height * 0.55 },
    );
    return;
  }
  addGroup(listPaneIds("state"), "editor", "right");
  addGroup(listPaneIds("graph"), "state", "below");
  addGroup(listPaneIds("console"), "editor", "below");
  editor.api.setSize({ width: dock.width * 0.56, height: dock.height * 0.68 });
  dock.getPanel("state")?.api.setSize({ height: Math.min(dock.height * 0.5, 333) });
}

function restoreLayout(): void {
  try {
    dock.fromJSON(preferences.get(getLayoutKey()) as SerializedDockview);
    if (!dock.getPanel("editor") || dock.panels.some(({ id }) => id !== "editor" && !paneDefinitions[id]))
      resetLayout();
  } catch {
    // The stored layout is missing or invalid.
    resetLayout();
  }
}

/** Activates the pane `id`, and reopens it if it was closed. */
export function showPane(id: string): void {
  const panel = dock.getPanel(id);
  if (!panel) addPane(id, false);
  else if (!panel.api.isVisible) {
    const groupElement = panel.group.element;
    const hadFocus = groupElement.contains(document.activeElement);
    panel.api.setActive();
    // The focused control is removed with its pane, after which Tab would start at the top of the page.
    if (hadFocus) groupElement.querySelector<HTMLElement>('[role="tab"][aria-selected="true"]')?.focus();
  }
}

/** In a narrow window, gives the pane `id` most of the height. */
export function enlargePane(id: string): void {
  const api = dock.getPanel(id)?.api;
  if (api && narrowWindowQuery.matches) api.setSize({ height: Math.max(api.height, dock.height * 0.65) });
}

/** Adds the pane `id` beside the panes of its default group. With `inactive`, it does not come to the front. */
function addPane(id: string, inactive: boolean): void {
  const otherPanels = dock.panels.filter((other) => other.id !== "editor");
  const referencePanel =
    otherPanels.find(
      (other) => paneDefinitions[other.id]?.defaultGroup === paneDefinitions[id]?.defaultGroup,
    ) ?? otherPanels[0];
  const direction = referencePanel ? "within" : "below";
  // The tab goes before the first one that follows it in the default order.
  const paneIds = Object.keys(paneDefinitions);
  const laterIds = paneIds.slice(paneIds.indexOf(id) + 1);
  const laterIndex = referencePanel?.group.panels.findIndex((other) => laterIds.includes(other.id)) ?? -1;
  const index = laterIndex < 0 ? undefined : laterIndex;
  const position = { referencePanel: referencePanel?.id ?? "editor", direction, index } as const;
  dock.addPanel({ id, component: id, title: paneDefinitions[id]?.title, position, inactive });
}

/** Adds and removes the tab of the pane `id` as it becomes available and unavailable. */
function trackAvailability(id: string): void {
  const isAvailable = computed(() => isPaneAvailable(id));
  effect(() => {
    const shouldExist = isAvailable.value;
    untracked(() => {
      const panel = dock.getPanel(id);
      if (shouldExist && !panel) addPane(id, dock.panels.length > 1);
      else if (!shouldExist) panel?.api.close();
    });
  });
}

/** Creates the dock in `parent`, with `Editor` as its fixed panel and `panes` around it. */
export function startDock(
  parent: HTMLElement,
  Editor: FunctionComponent,
  panes: Record<string, PaneDefinition>,
): void {
  paneDefinitions = panes;
  dock = createDockview(parent, {
    theme: {
      name: "tickwork",
      className: "dock",
      gap: 6,
      dndOverlayMounting: "absolute",
      dndPanelOverlay: "group",
    },
    disableFloatingGroups: true,
    scrollbars: "native",
    defaultTabComponent: "tab",
    createComponent: ({ id }) => createContentRenderer(id, panes[id]?.Pane ?? Editor),
    createTabComponent: ({ id }) => createTabRenderer(id),
  });
  const layOutDock = () => {
    dock.layout(parent.clientWidth, parent.clientHeight);
    restoreLayout();
  };
  layOutDock();
  for (const [id, { isAvailable }] of Object.entries(panes)) if (isAvailable) trackAvailability(id);
  for (const query of [narrowWindowQuery, shortWindowQuery]) query.addEventListener("change", layOutDock);
  dock.onDidLayoutChange(() => preferences.set(getLayoutKey(), dock.toJSON()));
}
