// Stores an image of the started interpreter's memory, from which a later visit starts in half the time.
//
// The image is taken before the first request, so it holds nothing of the user's. Its URL lies in the
// directory of the Python runtime, whose name has a content hash, so another version never loads it.
import type { PyodideAPI } from "pyodide";

const CACHE_NAME = "tickwork-python-snapshots";

const getSnapshotUrl = (runtimeUrl: string) => `${runtimeUrl}snapshot`;

/** Runs `operation` on the cache. Storage may be full, blocked or absent, which only makes a start slower. */
async function accessCache<T>(operation: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await operation(await caches.open(CACHE_NAME));
  } catch (error) {
    console.info(`Python's snapshot is unavailable: ${error}`);
    return undefined;
  }
}

/** Returns the snapshot of the runtime in the directory `runtimeUrl`, if there is one. */
export function readSnapshot(runtimeUrl: string): Promise<ArrayBuffer | undefined> {
  return accessCache(async (cache) => (await cache.match(getSnapshotUrl(runtimeUrl)))?.arrayBuffer());
}

export async function deleteSnapshot(runtimeUrl: string): Promise<void> {
  await accessCache((cache) => cache.delete(getSnapshotUrl(runtimeUrl)));
}

/** Takes a snapshot of `pyodide` at once, and stores it in place of those of the site's other versions. */
export async function saveSnapshot(runtimeUrl: string, pyodide: PyodideAPI): Promise<void> {
  const snapshot = pyodide.makeMemorySnapshot() as Uint8Array<ArrayBuffer>;
  const assetsUrl = new URL("..", runtimeUrl).href;
  await accessCache(async (cache) => {
    for (const request of await cache.keys()) {
      if (request.url.startsWith(assetsUrl)) await cache.delete(request);
    }
    await cache.put(getSnapshotUrl(runtimeUrl), new Response(snapshot));
  });
}
