// The entry point of the workbench.
import "../styles/workbench.css";
import { computed, effect, untracked } from "@preact/signals";
import { render } from "preact";
import { watchOutputs } from "../execution/outputs";
import type { Session } from "../execution/session";
import { enableOfflineUse } from "../runtime/offline";
import { WELCOME } from "../workspace/gallery";
import { getBaseName } from "../workspace/names";
import { storeOutput } from "../workspace/outputs";
import { startWorkspace } from "../workspace/startup";
import { workspace } from "../workspace/workspace";
import { Header, Timeline } from "./Bars";
import { COMMANDS } from "./commands";
import { showPane, startDock } from "./dock";
import { acceptDrops, openLink } from "./files";
import { dialog, Notice, runAction, showNotice } from "./notices";
import { PANES } from "./panes";
import { isDisplayVisible, showDisplayOnRun } from "./panes/Display";
import { Editor } from "./panes/Editor";
import { installShortcuts } from "./shortcuts";
import { trackSpecSelection } from "./spec-selection";
import { activeSession, startSessionTracking } from "./state";

const CurrentDialog = () => <>{dialog.value}</>;

const isFirstVisit = await startWorkspace();
await runAction(openLink);
if (isFirstVisit && !workspace.files.value.length) workspace.importFiles(WELCOME.files);
startSessionTracking();
trackSpecSelection();

document.body.replaceChildren();
render(
  [<Header />, <main />, <Timeline />, <Notice />, <div id="tooltips" />, <CurrentDialog />],
  document.body,
);
startDock(document.querySelector("main") as HTMLElement, Editor, PANES);
showDisplayOnRun();
installShortcuts(Object.values(COMMANDS));
acceptDrops();
enableOfflineUse();
addEventListener("hashchange", () => runAction(openLink));
addEventListener("beforeunload", (event) => {
  if (workspace.store.hasUnsavedWork.value) event.preventDefault();
});

/** Changes when the console must be shown. A breakpoint is excluded, because the editor marks its line. */
const consoleEvent = computed(() => {
  const errorMessage = activeSession.value?.errorMessage.value;
  const view = activeSession.value?.view.value;
  // On a phone the console would cover the picture, below which the Display pane shows the message.
  const isOnDisplay =
    view?.usesDisplay && isDisplayVisible.peek() && ["halted", "paused"].includes(view.status);
  return (
    errorMessage ||
    (view?.status === "waiting" && view.step) ||
    (!isOnDisplay && view?.message !== "breakpoint" && view?.message)
  );
});
effect(() => {
  if (consoleEvent.value) untracked(() => showPane("console"));
});
effect(() => {
  const fileName = getBaseName(workspace.active.value?.name ?? "");
  const parts = new Set([fileName, workspace.disk?.directoryName.value, "Tickwork"]);
  document.title = [...parts].filter(Boolean).join(" · ");
});
workspace.notice.subscribe((notice) => notice && showNotice(notice.text, { isSticky: true }));

const watchedSessions = new WeakSet<Session>();
activeSession.subscribe((current) => {
  if (!current || watchedSessions.has(current)) return;
  watchedSessions.add(current);
  watchOutputs(current, (change) => storeOutput(workspace, current.sourceNames, change));
});
