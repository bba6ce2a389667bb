// Connects the workspace to the browser: to the server, to other tabs, and to the stored list of open files.
import { effect, signal } from "@preact/signals";
import * as z from "valibot";
import type { DiskBackend } from "./disk";
import { NamespacedStorage, preferences } from "./storage";
import { HttpTransport } from "./transport";
import { workspace } from "./workspace";

const SAVE_DELAY_MS = 200;
const POLL_INTERVAL_MS = 1000;

const SERVED_DIRECTORY = z.object({ id: z.string(), legacyId: z.string(), isOneFile: z.boolean() });
const OPEN_TABS = z.object({ open: z.array(z.string()), active: z.optional(z.string()) });

/** Whether the browser has promised not to evict this site's storage. */
export const isStoragePersistent = signal(false);

/** Loads the workspace and keeps it up to date. Returns whether this is the user's first visit. */
export async function startWorkspace(): Promise<boolean> {
  const description = await fetch("served.json")
    .then((response) => response.json())
    .catch(() => null);
  const served = z.is(SERVED_DIRECTORY, description) ? description : undefined;
  const scope = served ? `served-${served.id}` : "browser";
  if (served) {
    moveNamespace(`served-${served.legacyId}`, scope);
    workspace.attachDisk(scope, new HttpTransport(served.id, storeAccessKey(scope)), served.isOneFile);
  }
  addEventListener("storage", ({ key }) => key && workspace.handleStorageChange(key));
  document.addEventListener("visibilitychange", () => workspace.refreshFiles());
  await workspace.loadFiles();
  if (workspace.disk) startSynchronizing(workspace.disk, scope);
  requestPersistenceOnInput();
  const hadTabs = restoreTabs(`tabs/${scope}`);
  return !hadTabs && !served && !workspace.files.value.length;
}

/** Earlier versions derived a directory's scope from its path without resolving symbolic links. */
function moveNamespace(oldNamespace: string, newNamespace: string): void {
  const source = new NamespacedStorage(oldNamespace);
  const target = new NamespacedStorage(newNamespace);
  for (const name of source.names()) {
    if (target.get(name) !== undefined) continue;
    if (target.set(name, source.get(name))) source.set(name);
    else target.clearFailure(name);
  }
}

const getKeyFromUrl = () => location.hash.match(/^#key=([\w-]+)$/)?.[1];

/**
 * Moves the server's key from the URL to the storage, and returns the function that reads the current key.
 * After a restart of the server, a new tab thereby passes the new key to the older tabs of the same `scope`.
 */
function storeAccessKey(scope: string): () => string {
  const name = `key/${scope}`;
  const key = getKeyFromUrl();
  if (key && preferences.set(name, key)) history.replaceState(null, "", location.pathname);
  addEventListener("hashchange", () => getKeyFromUrl() && location.reload());
  return () => getKeyFromUrl() ?? String(preferences.get(name));
}

function startSynchronizing(disk: DiskBackend, scope: string): void {
  // The server reveals the directory's name only to a page that has the current key.
  disk.directoryName.value ||= String(preferences.get(`directory/${scope}`) ?? "");
  effect(() => void preferences.set(`directory/${scope}`, disk.directoryName.value));

  let timer: ReturnType<typeof setTimeout> | undefined;
  let isSynchronizing = false;
  function scheduleSync(delay: number) {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const editCount = disk.editCount.peek();
      isSynchronizing = true;
      try {
        await disk.synchronizeFiles();
      } finally {
        isSynchronizing = false;
        scheduleSync(disk.editCount.peek() === editCount ? POLL_INTERVAL_MS : SAVE_DELAY_MS);
      }
    }, delay);
  }
  disk.editCount.subscribe(() => isSynchronizing || scheduleSync(SAVE_DELAY_MS));
}

/** Firefox asks the user about the request, so it waits until there is work to protect. */
function requestPersistenceOnInput(): void {
  // `navigator.storage` is missing on a page that is served over plain HTTP.
  const storage: StorageManager | undefined = navigator.storage;
  const recordResult = (isGranted: boolean) => {
    isStoragePersistent.value = isGranted;
  };
  storage?.persisted().then(recordResult, () => {});
  const listeners = new AbortController();
  function requestPersistence() {
    listeners.abort();
    storage?.persist().then(recordResult, () => {});
  }
  for (const type of ["input", "paste", "drop"]) {
    addEventListener(type, requestPersistence, { capture: true, signal: listeners.signal });
  }
}

/** Opens the files that the preference `name` lists, and keeps it up to date. Returns whether it existed. */
function restoreTabs(name: string): boolean {
  const { success, output } = z.safeParse(OPEN_TABS, preferences.get(name));
  for (const fileName of success ? [...output.open, output.active] : []) {
    workspace.openFile(workspace.findFile(fileName));
  }
  if (!workspace.active.value && (workspace.disk || !success)) {
    const files = workspace.files.value;
    workspace.openFile(files.find((file) => file.machine.value) ?? files[0]);
  }
  function saveTabs() {
    const open = workspace.tabs.value.map((file) => file.name);
    preferences.set(name, { open, active: workspace.active.value?.name });
  }
  effect(saveTabs);
  // A reload must show this page's tabs, even if another page has stored its own since.
  addEventListener("pagehide", saveTabs);
  return success;
}
