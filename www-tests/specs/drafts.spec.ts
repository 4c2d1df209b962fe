// Nothing typed is lost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  button,
  compiled,
  downloaded,
  example,
  expect,
  ir,
  moduleOf,
  open,
  openFile,
  openTab,
  pickExample,
  pickProcessor,
  ROOT,
  replaceIr,
  slowCompiler,
  test,
  typeLine,
  XOR,
} from "../support";

const drafts = (page: Page) => page.getByRole("list", { name: "Drafts" }).getByRole("listitem");

async function visitAfresh(page: Page, url: string) {
  await page.goto("about:blank");
  await page.goto(url);
}

test("looking at an example or a link, and changing its settings, overwrites nothing", async ({
  page,
  context,
  site,
}) => {
  await page.goto(site.url);
  await typeLine(page, "my work");
  await pickExample(page, "SAXPY");
  await button(page, "Encodings").click();
  const other = await context.newPage();
  await open(other, site, XOR);
  await pickProcessor(other, "gfx1100");
  await expect(assembly(other)).toContainText("s_setpc_b64");
  for (const tab of [other, page]) {
    await visitAfresh(tab, site.url);
    await expect(ir(tab)).toContainText("my work");
  }
  await button(page, "Drafts").click();
  await expect(drafts(page)).toHaveCount(1);
});

for (const size of [55_000, 2_000_000]) {
  test(`in ${size} characters, with a slow compiler, a sentence survives whatever comes at once`, async ({
    page,
    site,
  }) => {
    test.slow();
    slowCompiler(site, 3000);
    const source = moduleOf(size);
    await open(page, site, ADD);
    await openFile(page, "large.ll", source);
    await expect(ir(page)).toContainText("@f0");
    const thereAndBack = (act: () => Promise<unknown>, shown: string) => async () => {
      await act();
      await expect(ir(page)).toContainText(shown);
      await page.goBack();
    };
    const ways = {
      reload: () => page.reload(),
      async history() {
        await page.goBack();
        await expect(ir(page)).toContainText("@add");
        await page.goForward();
      },
      file: thereAndBack(() => openFile(page, "xor.ll", XOR), "@add"),
      example: thereAndBack(async () => {
        await pickExample(page, "SAXPY");
        await typeLine(page, "in the example");
      }, "in the example"),
      elsewhere: async () => {
        await page.goto("about:blank");
        await page.goBack();
      },
    };
    let typed = "";
    for (const [name, act] of Object.entries(ways)) {
      await typeLine(page, `before ${name}`);
      typed = `; before ${name}\n${typed}`;
      await act();
      await expect(ir(page)).toContainText(`before ${name}`);
    }
    expect(readFileSync(await downloaded(page, "Download the IR"), "utf8") === typed + source).toBe(true);
  });
}

test("while the compiler is on its way a draft is there to type in, and a link takes no typing", async ({
  page,
  site,
}) => {
  // The service worker would step in for the server.
  site.failing.add("offline.js");
  await page.goto(site.url);
  await typeLine(page, "first");
  let release = () => {};
  site.held.set("compiler_bg.wasm", new Promise((resolve) => (release = resolve)));
  await page.reload({ waitUntil: "commit" });
  await expect(ir(page)).toContainText("first");
  await typeLine(page, "second");
  await expect(page.getByText("Not compiled")).toHaveCount(0);

  await page.evaluate((source) => (location.hash = `ir=${encodeURIComponent(source)}`), ADD);
  await expect(ir(page)).toHaveAttribute("aria-readonly", "true");
  release();
  await expect(assembly(page)).toContainText("add:");
  await page.goBack();
  await expect(ir(page)).toContainText("; second; first");
});

test("two tabs keep two drafts", async ({ page, context, site }) => {
  await page.goto(site.url);
  await typeLine(page, "shared");
  await button(page, "Drafts").click();
  await expect(drafts(page)).toHaveCount(1);
  await button(page, "Close").click();
  const other = await context.newPage();
  await other.goto(site.url);
  await expect(ir(other)).toContainText("shared");
  await typeLine(other, "second tab");
  await page.bringToFront();
  await typeLine(page, "first tab");
  for (const [tab, text] of [
    [page, "first tab"],
    [other, "second tab"],
  ] as const) {
    await tab.reload();
    await expect(ir(tab)).toContainText(new RegExp(`^; ${text}; shared`));
  }
  await other.close();
  await button(page, "Drafts").click();
  await expect(drafts(page)).toHaveCount(2);
});

test("Drafts lists, names, reopens and deletes them, and has what was pasted over", async ({ page, site }) => {
  await open(page, site, ADD);
  await typeLine(page, "worth keeping");
  await replaceIr(page, example("saxpy"));
  await button(page, "Drafts").click();
  await expect(drafts(page)).toHaveCount(2);
  await page.getByLabel("Name of @add").fill("Tuesday's bug");
  await button(page.getByRole("listitem", { name: "Tuesday's bug" }), "Reopen").click();
  await expect(ir(page)).toContainText("worth keeping");

  await page.reload();
  await button(page, "Drafts").click();
  const [named, other] = ["Tuesday's bug", "@saxpy"].map((name) => page.getByRole("listitem", { name }));
  if (!named || !other) throw new Error("two names give two rows");
  await expect(named).toContainText("shown now");
  for (const row of [named, other]) await button(row, "Delete").click();
  await button(named, "Undo").click();
  await expect(button(named, "Reopen")).toBeEnabled();
  await expect(other).toContainText("Deleted");
  await visitAfresh(page, site.url);
  await expect(ir(page)).toContainText("worth keeping");
  await button(page, "Drafts").click();
  await expect(drafts(page)).toHaveCount(1);
  await expect(named).toBeVisible();
});

test("the draft of 0.1.0 opens whole, and becomes one of the list", async ({ page, site }) => {
  const stored = readFileSync(join(ROOT, "www-tests/fixtures/draft-0.1.0.txt"), "utf8").trim();
  site.files.set("blank.html", "<!doctype html>");
  await page.goto(`${site.url}blank.html`);
  await page.evaluate(([key, value]) => localStorage.setItem(key, value), [
    `gfxc draft ${new URL(site.url).pathname}`,
    stored,
  ] as const);
  for (const visit of ["first", "second"]) {
    await visitAfresh(page, site.url);
    await compiled(page);
    expect(readFileSync(await downloaded(page, "Download the IR"), "utf8"), visit).toBe(JSON.parse(stored).source);
    await expect(page.getByLabel("Processor")).toHaveValue("gfx1030");
    await expect(button(page, "Encodings")).toHaveAttribute("aria-pressed", "true");
    await expect(page.getByRole("table", { name: "Worst-case stack" })).toContainText("@bounce (3 × ");
    await button(page, "Drafts").click();
    await expect(drafts(page)).toHaveCount(1);
  }
});

test("Run keeps each function's numbers, and the stepper its step", async ({ page, site }) => {
  await open(page, site, `${example("saxpy")}\n${ADD}`);
  const panel = await openTab(page, "Run");
  await page.getByLabel("Numbers of %y").fill("7*64");
  await panel.getByLabel("Function").selectOption("@add");
  await page.getByLabel("Numbers of %b").fill("5");
  await panel.getByLabel("Function").selectOption("@saxpy");
  await expect(page.getByLabel("Numbers of %y")).toHaveValue("7*64");

  await button(page, "Step through").click();
  await page.getByRole("slider", { name: "Step" }).fill("4");
  await page.getByLabel("Show numbers as").selectOption("f32");
  await button(page, "Results").click();
  await button(page, "Step through").click();
  await openTab(page, "Metadata");
  await openTab(page, "Run");
  await expect(panel).toContainText("Step 4 of");
  await page.reload();
  await expect(panel).toContainText("Step 4 of");
  await expect(page.getByLabel("Show numbers as")).toHaveValue("f32");
  await panel.getByLabel("Function").selectOption("@add");
  await expect(page.getByLabel("Numbers of %b")).toHaveValue("5");
});

test("a pinned baseline stays when a file is opened", async ({ page, site }) => {
  await open(page, site, ADD, "&cpu=gfx1100");
  const panel = await openTab(page, "Compare");
  await button(panel, "Pin this IR").click();
  await openFile(page, "next.ll", XOR);
  await expect(panel.getByRole("row", { name: /v_add_nc_u32.*v_xor_b32/ })).toBeVisible();
});

test("a draft is shown again when the link was rewritten during the reload", async ({ page, site }) => {
  await page.goto(site.url);
  await typeLine(page, "kept");
  // As when the link of an older text comes late.
  await page.evaluate(() =>
    addEventListener("beforeunload", () => history.replaceState(history.state, "", "#ir=older")),
  );
  await page.reload();
  await expect(ir(page)).toContainText("; kept");
});
