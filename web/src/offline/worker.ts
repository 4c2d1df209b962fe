// The service worker. The network comes first, so that a visit always gets the newest release.
// If the server is gone, hangs or fails, it serves the last release that it stored whole.

declare const self: ServiceWorkerGlobalScope;
declare const FILES: string[];
declare const RELEASE: string;

// Several copies of the page may share one origin, and so one set of caches.
const prefix = `gfxc ${self.registration.scope} `;
const cacheName = prefix + RELEASE;

async function store() {
  const cache = await caches.open(cacheName);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await self.skipWaiting();
}

async function dropOldReleases() {
  const old = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(old.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** How long the server may take to start its answer. */
const PATIENCE_MS = 3000;
/** Once it has failed, the rest of that visit's files come from the same stored release, with no wait. */
const REST_MS = 15_000;
let failedAt = -Infinity;

async function serve(request: Request, file: string): Promise<Response> {
  const stored = await caches.match(file, { cacheName });
  const startsVisit = request.mode === "navigate";
  if (stored && !startsVisit && Date.now() - failedAt < REST_MS) return stored;
  // A plain file server sends no lifetime, and the browser would guess one.
  const fetched = fetch(request, { cache: "no-cache" });
  if (!stored) return fetched;
  const timeOut = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const response = await Promise.race([fetched.catch(() => null), timeOut]);
  const hasFailed = !response || response.status >= 500;
  if (hasFailed || startsVisit) failedAt = hasFailed ? Date.now() : -Infinity;
  return hasFailed ? stored : response;
}

self.addEventListener("install", (event) => event.waitUntil(store()));
self.addEventListener("activate", (event) => event.waitUntil(dropOldReleases()));
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const file = (origin + pathname).replace(self.registration.scope, "") || "index.html";
  if (FILES.includes(file)) event.respondWith(serve(event.request, file));
});

export {};
