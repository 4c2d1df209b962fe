// A plain file server for dist/, the command line to compare with, and ways to drive the page.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import axe from "axe-core";

export { expect };

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
const SUB_PATH = "/some/folder/";
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const built = (name: string) => readFileSync(join(ROOT, "dist", name), "utf8");

async function serve(host: string) {
  /** Served in place of, or beside, those in dist/. */
  const files = new Map<string, string | Buffer>();
  const requested: string[] = [];
  /** The folder that is served, and the names in it that give an error for now. */
  const settings = { folder: join(ROOT, "dist"), failing: new Set<string>() };
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname;
    const name = path.replace(SUB_PATH, "") + (path.endsWith("/") ? "index.html" : "");
    const file = join(settings.folder, name);
    requested.push(name);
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

/** Every test also fails on an uncaught error, a breach of the security policy, or a request to anyone else. */
export const test = base.extend<{ site: Site; otherSite: Site }>({
  site: siteAt("127.0.0.1"),
  otherSite: siteAt("localhost"),
  page: async ({ page, site, otherSite }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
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

export function gfxc(words: string[], input = "") {
  const program = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/gfxc");
  return execFileSync(program, words, { input, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

export const EXAMPLES = readdirSync(join(ROOT, "web/examples"))
  .sort()
  .map((name) => ({ name, source: readFileSync(join(ROOT, "web/examples", name), "utf8") }));

export function example(topic: string) {
  const found = EXAMPLES.find(({ name }) => name.includes(topic));
  if (!found) throw new Error(`no example is about ${topic}`);
  return found.source;
}

/** The text of the first fenced block in a Markdown file that holds `words`. */
export function shownIn(file: string, words: string) {
  const blocks = readFileSync(join(ROOT, file), "utf8").matchAll(/^(`{3,})\w*\n(.*?)^\1$/gms);
  const found = [...blocks].map((match) => match[2] ?? "").find((block) => block.includes(words));
  if (!found) throw new Error(`${file} shows no block with ${words}`);
  return found;
}

export const ADD = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";

type Scope = Pick<Locator, "getByRole" | "getByText">;

export const ir = (scope: Scope) => scope.getByRole("textbox", { name: "LLVM IR" });
export const assembly = (scope: Scope) => scope.getByRole("textbox", { name: "Assembly" });
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const compiled = (scope: Scope) => expect(scope.getByText(/^Compiled in/)).toBeVisible();

export async function open(page: Page, site: Site, source: string, settings = "") {
  await page.goto(`${site.url}#ir=${encodeURIComponent(source)}${settings}`);
  await compiled(page);
}

export async function replaceIr(page: Page, source: string, scope: Scope = page) {
  await ir(scope).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

export async function copied(page: Page, name: string) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await button(page, name).click();
  const read = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(read).not.toBe("");
  return read();
}

export async function downloaded(page: Page, name: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return download.path();
}

/** Waits until the address bar holds the current state. */
export async function currentLink(page: Page) {
  await button(page, "Share").click();
  await expect(button(page, "Copy as bug report")).toBeEnabled();
  const link = page.getByRole("textbox", { name: "Link", exact: true });
  await expect.poll(async () => (await link.inputValue()) === page.url()).toBe(true);
  await button(page, "Close").click();
  return page.url();
}

export async function expectAccessible(page: Page, selector = "html") {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (within) => (window as unknown as { axe: typeof axe }).axe.run(within),
    selector,
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}
