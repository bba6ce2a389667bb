// The service worker, which makes the site work offline. The build writes it to the site's root directory.
//
// Each version of the site has its own cache. An entry point comes from the network if that answers, and else
// from the newest complete cache. Every other file has a content hash in its name, so a page only ever gets
// the files of its own version. Requests for anything else, such as `files/`, are not intercepted.

// TypeScript's library for workers conflicts with that for the DOM, so the parts in use are declared here.
interface LifecycleEvent {
  waitUntil(operation: Promise<unknown>): void;
}
interface FetchEvent extends LifecycleEvent {
  request: Request;
  respondWith(response: Promise<Response>): void;
}
interface ServiceWorkerScope {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  addEventListener(type: "install" | "activate", listener: (event: LifecycleEvent) => void): void;
  addEventListener(type: "fetch", listener: (event: FetchEvent) => void): void;
}

/** A stored entry point is used if the server has not responded after this long. */
const NETWORK_TIMEOUT_MS = 4000;
const PAGE_PATH = "index.html";
const STORED_PATHS = [...Object.keys(SITE_MANIFEST.digests), ...SITE_MANIFEST.mutablePaths];
const HASHED_PATH = /^assets\/[^/]+-\w{8}[./]/;

const worker = self as unknown as ServiceWorkerScope;
const siteUrl = worker.registration.scope;
/** Several sites can share an origin, and with it the storage. */
const sitePrefix = `tickwork-site ${siteUrl} `;
const versionPrefix = `${sitePrefix}${SITE_MANIFEST.version} `;

/** Returns the names of this site's caches, newest first. */
async function listCacheNames(): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(sitePrefix)).reverse();
}

/** Returns the name of the newest complete cache. The page is stored last, and so marks completion. */
async function findCurrentCacheName(): Promise<string | undefined> {
  for (const cacheName of await listCacheNames()) {
    if (await caches.match(siteUrl + PAGE_PATH, { cacheName, ignoreVary: true })) return cacheName;
  }
  return undefined;
}

/** Downloads the page. It has no digest, because its owner may edit it, but it must load this version. */
async function downloadPage(): Promise<Response> {
  const response = await fetch(siteUrl + PAGE_PATH, { cache: "no-cache" });
  // The copy drops the mark of a redirect, with which a browser would refuse it for a navigation.
  const page = new Response(await response.blob(), { headers: response.headers });
  if (!(response.ok && (await page.clone().text()).includes(SITE_MANIFEST.pageScript))) {
    throw new Error(`${PAGE_PATH} does not load ${SITE_MANIFEST.pageScript}`);
  }
  return page;
}

/** Stores all files of this version in a new cache, or none of them. */
async function installVersion(): Promise<void> {
  const page = await downloadPage();
  const requests = STORED_PATHS.map((path) => {
    const cache = HASHED_PATH.test(path) ? "default" : "no-cache";
    return new Request(siteUrl + path, { integrity: SITE_MANIFEST.digests[path], cache });
  });
  // A site that returns to an earlier version needs a cache that is newer than all others.
  const cacheName = versionPrefix + crypto.randomUUID();
  try {
    const cache = await caches.open(cacheName);
    await cache.addAll(requests);
    await cache.put(siteUrl + PAGE_PATH, page);
  } catch (error) {
    await caches.delete(cacheName);
    throw error;
  }
}

/** Deletes the earlier versions. The browser activates this worker only when no page uses them any more. */
async function activateVersion(): Promise<void> {
  const names = await listCacheNames();
  const ownIndex = names.findIndex((name) => name.startsWith(versionPrefix));
  if (ownIndex >= 0) await Promise.all(names.slice(ownIndex + 1).map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function loadHashedFile(request: Request): Promise<Response> {
  for (const cacheName of await listCacheNames()) {
    const response = await caches.match(request.url, { cacheName, ignoreVary: true });
    if (response) return response;
  }
  return fetch(request);
}

/** Returns the server's response to `request`, or the stored file `path` if the server is unavailable. */
async function loadEntryPoint(request: Request, path: string): Promise<Response> {
  const download = fetch(request);
  const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([download.catch(() => undefined), timeout]);
  const isAvailable = response && response.status < 500;
  if (isAvailable && !SITE_MANIFEST.mutablePaths.includes(path)) return response;
  const cacheName = await findCurrentCacheName();
  if (!cacheName) return download;
  const cache = await caches.open(cacheName);
  if (!isAvailable) return (await cache.match(siteUrl + path, { ignoreVary: true })) ?? download;
  // A full disk must not keep the page from starting.
  if (response.ok) await cache.put(siteUrl + path, response.clone()).catch(console.warn);
  return response;
}

worker.addEventListener("install", (event) => event.waitUntil(installVersion()));
worker.addEventListener("activate", (event) => event.waitUntil(activateVersion()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(siteUrl)) return;
  const path = request.url.slice(siteUrl.length).replace(/[?#].*/, "") || PAGE_PATH;
  if (HASHED_PATH.test(path)) {
    event.respondWith(loadHashedFile(request));
  } else if (path === PAGE_PATH || STORED_PATHS.includes(path)) {
    event.respondWith(loadEntryPoint(request, path));
  }
});

export {};
