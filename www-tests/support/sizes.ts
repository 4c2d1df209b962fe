// What a visit downloads, gzipped, and the most that it may be.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { compiled } from "./page";
import { ROOT } from "./project";
import type { Site } from "./site";

const gzipped = (name: string) => gzipSync(readFileSync(join(ROOT, "dist", name)), { level: 9 }).length;

/** `page` must not have visited `site` yet. */
export async function measureSizes(page: Page, site: Site) {
  // The service worker starts once the assembly is there, and then fetches every file.
  site.failing.add("offline.js");
  await page.goto(site.url);
  await compiled(page);
  const fetched = site.requested.filter((name) => name !== "offline.js");
  const total = fetched.reduce((sum, name) => sum + gzipped(name), 0);
  return [
    { name: "all that is fetched before the first assembly", bytes: total, limit: 1_400_000 },
    { name: "embed.js", bytes: gzipped("embed.js"), limit: 10_000 },
    { name: "the front end's wasm, fetched on demand", bytes: gzipped("frontend_bg.wasm"), limit: 250_000 },
    { name: "the inspector's wasm, fetched on demand", bytes: gzipped("inspector_bg.wasm"), limit: 800_000 },
    { name: "the workbench's wasm, fetched on demand", bytes: gzipped("workbench_bg.wasm"), limit: 1_100_000 },
  ];
}
