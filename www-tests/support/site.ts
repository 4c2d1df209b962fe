// A plain file server for dist/, and the fixtures that every test gets.
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { ROOT } from "./project";

const SUB_PATH = "/some/folder/";
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

async function serve(host: string) {
  /** Served in place of, or beside, those in dist/. */
  const files = new Map<string, string | Buffer>();
  const requested: string[] = [];
  /** The folder that is served, the names in it that give an error for now, and those that wait for a promise. */
  const settings = {
    folder: join(ROOT, "dist"),
    failing: new Set<string>(),
    held: new Map<string, Promise<void>>(),
    /** Takes the place of all files. */
    answer: null as ((name: string, request: IncomingMessage, response: ServerResponse) => void) | null,
  };
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname;
    const name = path.replace(SUB_PATH, "") + (path.endsWith("/") ? "index.html" : "");
    const file = join(settings.folder, name);
    requested.push(name);
    if (settings.answer) return settings.answer(name, request, response);
    await settings.held.get(name);
    const content = files.get(name) ?? (existsSync(file) ? readFileSync(file) : undefined);
    if (settings.failing.has(name)) response.writeHead(503).end();
    else if (content === undefined || !path.startsWith(SUB_PATH)) response.writeHead(404).end();
    else response.writeHead(200, { "Content-Type": TYPES[extname(name)] ?? "text/html; charset=utf-8" }).end(content);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const stop = () => server.close().closeAllConnections();
  const url = `http://${host}:${(server.address() as AddressInfo).port}${SUB_PATH}`;
  return Object.assign(settings, { url, files, requested, stop });
}

export type Site = Awaited<ReturnType<typeof serve>>;

const siteAt =
  (host: string) =>
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  async ({}, use: (site: Site) => Promise<void>) => {
    const site = await serve(host);
    await use(site);
    site.stop();
  };

/** What Firefox says of a file that was on its way when its page was left. */
const ABANDONED_FETCH = /^Failed to load .* A ServiceWorker intercepted the request/;

/** Every test also fails on an uncaught error, a breach of the security policy, or a request to anyone else. */
export const test = base.extend<{ site: Site; otherSite: Site }>({
  site: siteAt("127.0.0.1"),
  otherSite: siteAt("localhost"),
  page: async ({ page, site, otherSite }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => ABANDONED_FETCH.test(error.message) || faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.context().on("request", (request) => {
      const allowed = [site.url, otherSite.url, "data:", "blob:", new URL("/favicon.ico", otherSite.url).href];
      if (!allowed.some((start) => request.url().startsWith(start))) faults.push(request.url());
    });
    await use(page);
    expect(faults.filter((fault) => !fault.includes(PLANNED_FAULT))).toEqual([]);
  },
});

export const PLANNED_FAULT = "a fault that the test planned";
