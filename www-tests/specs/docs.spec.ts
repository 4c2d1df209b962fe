// The links and snippets that the docs show.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assembly, button, compiled, expect, ROOT, shownIn, test } from "../support";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
const WHOLE_LINK = /(?:http:\/\/127\.0\.0\.1:8080|https:\/\/example\.org\/gfxc)\/(#(?:v1\.[\w-]{20,}|ir=[^\s'…]+))/g;

const read = (name: string) => readFileSync(join(ROOT, name), "utf8");
const fragmentsIn = (text: string) => [...text.matchAll(WHOLE_LINK)].map((match) => match[1]);

test("every link compiles", async ({ page, site }) => {
  const fragments = PAGES.filter((name) => name.endsWith(".md")).flatMap((name) => fragmentsIn(read(name)));
  expect(fragments.length).toBeGreaterThan(1);
  for (const fragment of fragments) {
    await page.goto("about:blank");
    await page.goto(site.url + fragment);
    await compiled(page);
    await expect(page.locator(".notice")).toHaveCount(0);
  }
});

test("the element's snippet works", async ({ page, site, otherSite }) => {
  const snippet = shownIn("docs/links-and-embeds.md", "<gfxc-playground").replace(
    "https://example.org/gfxc/",
    site.url,
  );
  otherSite.files.set("docs.html", `<!doctype html>${snippet}`);
  await page.goto(`${otherSite.url}docs.html`);
  await expect(assembly(page)).toContainText("twice:");
});

test("the walkthrough of a missing wait goes as it says", async ({ page, site }) => {
  const section =
    read("docs/walkthroughs.md")
      .split(/^## /m)
      .find((each) => each.includes("wait removed")) ?? "";
  await page.goto(site.url + fragmentsIn(section)[0]);
  await expect(page.getByText("No difference found in 1 of 1 function")).toBeVisible();
  const listing = page.getByLabel("Their code");
  await listing.fill((await listing.inputValue()).replace("\ts_waitcnt vmcnt(0) lgkmcnt(0)\n", ""));
  const message = shownIn("docs/walkthroughs.md", "still being loaded").trim();
  await expect(page.getByRole("alert")).toContainText(message);

  await page.goto("about:blank");
  await page.goto(site.url + fragmentsIn(section)[1]);
  await expect(page.getByRole("alert")).toContainText(message);
  await button(page, "Step through").click();
  const loading = page.getByRole("table", { name: "Vector registers" }).locator(".loading th");
  await expect(loading).toHaveText(["v4", "v5"]);
});
