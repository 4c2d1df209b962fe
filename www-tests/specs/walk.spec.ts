// A seeded random walk over all that a user does to a page. Whatever was typed must be in a draft at the end.
// WALK_SEEDS=1,2,3 tries others.
import type { Page } from "@playwright/test";
import { ADD, button, expect, ir, moduleOf, openFile, pickExample, slowCompiler, test, typeLine } from "../support";

const STEPS = 45;

/** The numbers of the sentences that the page shows. They are typed at the top. */
async function sentencesIn(page: Page) {
  await expect(ir(page)).not.toHaveAttribute("aria-readonly", "true");
  return [...(await ir(page).innerText()).matchAll(/; typed (\d+)\./g)].map((match) => Number(match[1]));
}

/**
 * Stays within the site. Playwright's own way waits in vain, in Firefox, for an entry of the same document whose address
 * is rewritten.
 */
async function travel(page: Page, distance: number) {
  const here = () =>
    page.evaluate(() => document.readyState === "complete" && navigation.currentEntry?.key).catch(() => null);
  const there = await page.evaluate(
    (by) => navigation.entries()[(navigation.currentEntry?.index ?? 0) + by]?.key,
    distance,
  );
  if (!there) return;
  await page.evaluate((by) => void setTimeout(() => history.go(by)), distance);
  await expect.poll(here).toBe(there);
}

for (const seed of (process.env.WALK_SEEDS ?? "1,2").split(",").map(Number)) {
  test(`walk ${seed} loses no text`, async ({ page: first, context, site }) => {
    test.slow();
    let state = seed * 7919;
    const below = (count: number) => (state = (state * 48271) % 2147483647) % count;
    slowCompiler(site, seed % 2 ? 0 : 700);
    const tabs = [first];
    let [page, typed] = [first, 0];
    const type = () => typeLine(page, `typed ${typed++}.`);
    const actions = {
      type,
      async typeAndReload() {
        await type();
        const before = await sentencesIn(page);
        await page.reload();
        await expect.poll(() => sentencesIn(page)).toEqual(before);
      },
      async typeAndGoBack() {
        await type();
        await travel(page, -1);
      },
      example: () => pickExample(page, "SAXPY"),
      async link() {
        const name = `link${below(1e6)}`;
        await page.evaluate((source) => (location.hash = `ir=${encodeURIComponent(source)}`), `; ${name}\n${ADD}`);
        await expect(ir(page)).toContainText(name);
      },
      async file() {
        const name = `file${below(1e6)}`;
        await openFile(page, "large.ll", `; ${name}\n${moduleOf(below(2) ? 50_000 : 300_000)}`);
        await expect(ir(page)).toContainText(name);
      },
      setting: () => button(page, "Encodings").click(),
      back: () => travel(page, -1),
      forward: () => travel(page, 1),
      reload: () => page.reload(),
      // The query only makes it another document.
      bareAddress: () => page.goto(`${site.url}?${below(1e6)}`),
      async otherTab() {
        if (tabs.length === 1) await tabs[tabs.push(await context.newPage()) - 1]?.goto(site.url);
        page = tabs.find((tab) => tab !== page) ?? page;
        await page.bringToFront();
      },
      async typeAndCloseTab() {
        if (page === first) return;
        await type();
        await tabs.pop()?.close();
        page = first;
      },
    };
    await page.goto(site.url);
    const steps = Object.entries(actions);
    for (let count = 0; count < STEPS; count++) {
      const [name, act] = steps[below(steps.length)] ?? [];
      await test.step(`${count}: ${name}`, async () => void (await act?.()));
    }

    await tabs[1]?.close();
    page = first;
    await actions.bareAddress();
    const found = new Set<number>();
    const rows = page.getByRole("list", { name: "Drafts" });
    for (let index = 0, count = 1; index < count; index++) {
      await button(page, "Drafts").click();
      await expect(rows).toHaveAttribute("aria-busy", "false");
      count = await rows.getByRole("listitem").count();
      await button(rows, "Reopen").nth(index).click();
      await expect(rows).toHaveCount(0);
      for (const number of await sentencesIn(page)) found.add(number);
    }
    expect(typed).toBeGreaterThan(3);
    expect([...found].sort((a, b) => a - b)).toEqual([...Array(typed).keys()]);
  });
}
