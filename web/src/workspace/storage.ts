// The browser's local storage. Each value has its own key, so tabs that edit different files never collide.
import { computed, effect, type Signal, signal } from "@preact/signals";

/** The number is the format's version. */
const KEY_PREFIX = "tickwork/1/";

/** The part of `localStorage` that the workspace uses. */
export type KeyValueStorage = Pick<Storage, "length" | "key" | "getItem" | "setItem" | "removeItem">;

/** Stores JSON values, and tracks the writes that fail because the storage is full or disabled. */
export class JsonStore {
  private readonly failedKeys = signal<ReadonlySet<string>>(new Set());
  readonly hasUnsavedWork = computed(() =>
    [...this.failedKeys.value].some((key) => !key.startsWith(`${KEY_PREFIX}preferences/`)),
  );

  /** `getStorage` is a function because even the access to `localStorage` throws if storage is disabled. */
  constructor(private readonly getStorage: () => KeyValueStorage) {}

  listKeys(): string[] {
    const keys = this.accessStorage((storage) =>
      Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? ""),
    );
    return keys ?? [];
  }

  readValue(key: string): unknown {
    return this.accessStorage((storage) => JSON.parse(storage.getItem(key) ?? "null") ?? undefined);
  }

  /** Stores `value`, or removes `key` if `value` is undefined. Returns whether that succeeded. */
  writeValue(key: string, value: unknown): boolean {
    const isWritten = this.accessStorage((storage) => {
      if (value === undefined) storage.removeItem(key);
      else storage.setItem(key, JSON.stringify(value));
      return true;
    });
    const hasFailed = !isWritten && value !== undefined;
    this.setFailure(key, hasFailed);
    return !hasFailed;
  }

  hasFailed(key: string): boolean {
    return this.failedKeys.value.has(key);
  }

  setFailure(key: string, hasFailed: boolean): void {
    if (this.failedKeys.peek().has(key) === hasFailed) return;
    const failedKeys = new Set(this.failedKeys.peek());
    if (hasFailed) failedKeys.add(key);
    else failedKeys.delete(key);
    this.failedKeys.value = failedKeys;
  }

  private accessStorage<T>(action: (storage: KeyValueStorage) => T): T | undefined {
    try {
      return action(this.getStorage());
    } catch {
      return undefined;
    }
  }
}

export const localStore = new JsonStore(() => localStorage);

/** The values of `store` whose keys start with `namespace`. */
export class NamespacedStorage {
  private readonly prefix: string;

  constructor(
    namespace: string,
    private readonly store = localStore,
  ) {
    this.prefix = `${KEY_PREFIX}${namespace}/`;
  }

  /** Like `Map.keys`, this lists the names that `get` accepts. */
  names(): string[] {
    return this.store.listKeys().flatMap((key) => this.parseKey(key) ?? []);
  }

  get(name: string): unknown {
    return this.store.readValue(this.prefix + name);
  }

  /** Stores `value`, or removes `name` if `value` is undefined. Returns whether that succeeded. */
  set(name: string, value?: unknown): boolean {
    return this.store.writeValue(this.prefix + name, value);
  }

  /** Returns whether the last write to `name` failed. */
  hasFailed(name: string): boolean {
    return this.store.hasFailed(this.prefix + name);
  }

  clearFailure(name: string): void {
    this.store.setFailure(this.prefix + name, false);
  }

  /** Returns the name that the storage key `key` stands for, if `key` is in this namespace. */
  parseKey(key: string): string | undefined {
    return key.startsWith(this.prefix) ? key.slice(this.prefix.length) : undefined;
  }
}

export const preferences = new NamespacedStorage("preferences");

/** Returns a signal that is stored under `name`. The first of `choices` is the default. */
export function createPreference<const T>(name: string, choices: readonly [T, ...T[]]): Signal<T> {
  const stored = preferences.get(name);
  const selected = signal(choices.find((choice) => choice === stored) ?? choices[0]);
  effect(() => void preferences.set(name, selected.value === choices[0] ? undefined : selected.value));
  return selected;
}
