// An in-memory browser and server. A test decides when each storage event and each response arrives.
import "./build-constants";
import { setImmediate } from "node:timers/promises";
import { TAKEOVER_SYNC_COUNT } from "../../src/workspace/disk";
import type { WorkFile } from "../../src/workspace/file";
import { JsonStore, type KeyValueStorage } from "../../src/workspace/storage";
import { type DiskTransport, RequestError } from "../../src/workspace/transport";
import { Workspace } from "../../src/workspace/workspace";

/** As on the real server, equal contents have equal versions. */
export const getVersion = (text: string | undefined) =>
  text === undefined ? undefined : `version of ${text}`;

export class Simulation {
  readonly storage = new Map<string, string>();
  readonly disk = new Map<string, string>();
  readonly readOnlyNames = new Set<string>();
  readonly tabs = new Set<Tab>();
  isStorageFull = false;
  isServerRunning = true;

  constructor(readonly isServed = true) {}

  /** Opens a tab and lets it finish loading. */
  async openTab(): Promise<Tab> {
    const tab = new Tab(this);
    this.tabs.add(tab);
    tab.startTask(tab.workspace.loadFiles());
    await tab.finishTask();
    return tab;
  }

  /** Delivers all events and responses, for as long as a tab takes to adopt another tab's draft. */
  async runUntilStable(): Promise<void> {
    for (let iteration = 0; iteration < TAKEOVER_SYNC_COUNT + 3; iteration++) {
      for (const tab of this.tabs) {
        tab.deliverEvents();
        await tab.completeSync();
      }
    }
  }
}

export class Tab {
  readonly workspace: Workspace;
  private readonly changedKeys: string[] = [];
  private isBusy = false;
  /** `advance` first lets the server handle the request, and on the next call delivers the response. */
  private request?: { advance(): void; timeOut(): void };

  constructor(private readonly simulation: Simulation) {
    const storage = this.createStorage();
    this.workspace = new Workspace(new JsonStore(() => storage));
    if (simulation.isServed) this.workspace.attachDisk("served-1", this.createTransport(), false);
  }

  getFile(name: string): WorkFile {
    const file = this.workspace.findFile(name);
    if (!file) throw new Error(`the tab has no file ${name}`);
    return file;
  }

  getTexts(): Record<string, string> {
    return Object.fromEntries(this.workspace.files.value.map(({ name, text }) => [name, text.value]));
  }

  deliverEvents(count = Number.POSITIVE_INFINITY): void {
    for (const key of this.changedKeys.splice(0, count)) this.workspace.handleStorageChange(key);
  }

  startTask(task: Promise<void>): void {
    this.isBusy = true;
    task.then(() => {
      this.isBusy = false;
    });
  }

  /** Starts a synchronization, or advances the one in progress by half a request. */
  async advanceSync(): Promise<void> {
    if (this.isBusy) this.request?.advance();
    else if (this.workspace.disk) this.startTask(this.workspace.disk.synchronizeFiles());
    await setImmediate();
  }

  async timeOutRequest(): Promise<void> {
    this.request?.timeOut();
    await setImmediate();
  }

  async finishTask(): Promise<void> {
    while (this.isBusy) await this.advanceSync();
  }

  async completeSync(): Promise<void> {
    await this.finishTask();
    await this.advanceSync();
    await this.finishTask();
  }

  private createStorage(): KeyValueStorage {
    const { simulation } = this;
    const { storage } = simulation;
    const notifyOtherTabs = (key: string) => {
      for (const tab of simulation.tabs) if (tab !== this) tab.changedKeys.push(key);
    };
    return {
      get length() {
        return storage.size;
      },
      key: (index) => [...storage.keys()][index] ?? null,
      getItem: (key) => storage.get(key) ?? null,
      setItem(key, value) {
        if (simulation.isStorageFull && value.length > (storage.get(key)?.length ?? 0)) {
          throw new DOMException("the storage is full", "QuotaExceededError");
        }
        storage.set(key, value);
        notifyOtherTabs(key);
      },
      removeItem(key) {
        if (storage.delete(key)) notifyOtherTabs(key);
      },
    };
  }

  private createTransport(): DiskTransport {
    const { disk, readOnlyNames } = this.simulation;
    return {
      listFiles: () => this.sendRequest(() => ({ name: "week1", stamps: Object.fromEntries(disk) })),
      readFile: (name) =>
        this.sendRequest(() => {
          const text = disk.get(name);
          if (text === undefined) throw new RequestError("missing", "no such file");
          return { text, version: String(getVersion(text)) };
        }),
      writeFile: (name, text, { version }) =>
        this.sendRequest(() => {
          if (version !== getVersion(disk.get(name))) throw new RequestError("changed", "changed on disk");
          if (readOnlyNames.has(name)) throw new RequestError("refused", "it is read-only");
          disk.set(name, text);
          return String(getVersion(text));
        }),
    };
  }

  private sendRequest<T>(handleRequest: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const timeOut = () => reject(new RequestError("connection", "no response"));
      const request = {
        timeOut,
        advance: () => {
          try {
            const response = this.simulation.isServerRunning ? handleRequest() : undefined;
            request.advance = response === undefined ? timeOut : () => resolve(response);
          } catch (error) {
            request.advance = () => reject(error);
          }
        },
      };
      this.request = request;
    });
  }
}
