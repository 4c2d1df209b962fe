// The service worker. The network comes first, so that a visit always gets the newest release.
// Without one, it serves the last release that it stored whole.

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

async function serve(request: Request, file: string): Promise<Response> {
  try {
    // A plain file server sends no lifetime, and the browser would guess one.
    return await fetch(request, { cache: "no-cache" });
  } catch {
    return (await caches.match(file, { cacheName })) ?? Response.error();
  }
}

self.addEventListener("install", (event) => event.waitUntil(store()));
self.addEventListener("activate", (event) => event.waitUntil(dropOldReleases()));
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const file = (origin + pathname).replace(self.registration.scope, "") || "index.html";
  if (FILES.includes(file)) event.respondWith(serve(event.request, file));
});

export {};
