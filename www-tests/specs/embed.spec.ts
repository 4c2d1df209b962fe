// Each host page is on another origin than the playground.
import type { Page } from "@playwright/test";
import MarkdownIt from "markdown-it";
import {
  ADD,
  assembly,
  button,
  compiled,
  copied,
  example,
  expect,
  gfxc,
  ir,
  open,
  openTab,
  replaceIr,
  type Site,
  slowCompiler,
  test,
  XOR,
} from "../support";

async function host(page: Page, otherSite: Site, body: string) {
  otherSite.files.set("docs.html", `<!doctype html><html lang="en"><title>Docs</title><body>${body}`);
  await page.goto(`${otherSite.url}docs.html`);
}

const script = (site: Site) => `<script defer src="${site.url}embed.js"></script>`;
const element = (attributes = "", source = ADD) =>
  `<gfxc-playground ${attributes}><pre>${source}</pre></gfxc-playground>`;

test("the Share dialog's element compiles, can be edited, and links to the full page", async ({
  page,
  site,
  otherSite,
}) => {
  const source = example("matrix");
  await open(page, site, source, "&cpu=gfx90a");
  await button(page, "Share").click();
  await page.getByRole("checkbox", { name: "Stack frames" }).check();
  await host(page, otherSite, await copied(page, "Copy snippet"));
  await expect(assembly(page)).toContainText("v_mfma_f32_16x16x16f16");
  await expect(page.getByRole("tab")).toHaveText(["Stack frames"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await replaceIr(page, ADD);
  await expect(assembly(page)).toContainText("v_add_u32");
  await expect(page.getByRole("link", { name: "Open in the playground" })).toHaveAttribute("href", /#v1\./);
  const link = (await page.getByRole("link", { name: "Open in the playground" }).getAttribute("href")) ?? "";
  expect(link).toContain(`${site.url}#v1.`);
  expect(gfxc(["unlink", link])).toBe(ADD);
});

test("the Share dialog's iframe is read-only, fits its content and follows the theme", async ({
  page,
  site,
  otherSite,
}) => {
  await open(page, site, ADD);
  await compiled(page);
  await button(page, "Share").click();
  await button(page, "iframe").click();
  await page.getByRole("checkbox", { name: "Read-only" }).check();
  await host(
    page,
    otherSite,
    `<style>body { color: #eee; background: #111 }</style>${await copied(page, "Copy snippet")}`,
  );
  const frame = page.frameLocator("iframe");
  await expect(assembly(frame)).toContainText("v_add_u32");
  await replaceIr(page, "typed", frame);
  await expect(ir(frame)).toContainText("@add");
  await expect(frame.locator(".embed")).toHaveCSS("background-color", "rgb(21, 23, 28)");
  const heights = async () => [await page.locator("iframe").boundingBox(), await frame.locator(".embed").boundingBox()];
  await expect.poll(async () => new Set((await heights()).map((box) => Math.ceil(box?.height ?? 0))).size).toBe(1);
});

test("twenty embeds load one compiler, and only when scrolled to", async ({ page, site, otherSite }) => {
  await host(page, otherSite, `<div style="height: 3000px"></div>${(script(site) + element()).repeat(20)}`);
  await page.evaluate(() =>
    customElements.whenDefined("gfxc-playground").then(() => new Promise(requestIdleCallback as never)),
  );
  expect(new Set(site.requested)).toEqual(new Set(["embed.js"]));
  for (const embed of await page.locator("gfxc-playground").all()) {
    await embed.scrollIntoViewIfNeeded();
    await expect(assembly(embed)).toContainText("v_add_u32");
  }
  expect(site.requested.filter((name) => name.endsWith(".wasm"))).toHaveLength(1);
  await expect(page.locator("iframe")).toHaveCount(1);
});

test("an element follows its host's theme, and styles leak neither way", async ({ page, site, otherSite }) => {
  const styles = "<style>.dark { color: white } h2 { font-size: 40px } body { text-transform: uppercase }</style>";
  await host(page, otherSite, `${styles}${script(site)}<table><tr><td>Cell</table>${element('panes="assembly"')}`);
  await compiled(page);
  await expect(ir(page)).toHaveCount(0);
  await expect(page.getByRole("cell")).toHaveCSS("padding", "1px");
  expect(await page.evaluate(() => document.styleSheets.length + document.adoptedStyleSheets.length)).toBe(1);
  await expect(page.getByRole("heading")).toHaveCSS("font-size", "13px");
  await expect(page.getByRole("heading")).toHaveCSS("text-transform", "none");
  await expect(page.locator(".embed")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.evaluate(() => document.body.classList.add("dark"));
  await expect(page.locator(".embed")).toHaveCSS("background-color", "rgb(21, 23, 28)");
});

test("IR that HTML took for a tag gets a message", async ({ page, site, otherSite }) => {
  await host(page, otherSite, script(site) + element("", "@pair = global [2 x i32] <i32 0, i32 1>"));
  await expect(page.getByRole("alert")).toContainText("HTML took <i32");
});

test("the snippet survives Markdown, with the stack's assumptions and any tab", async ({ page, site, otherSite }) => {
  await open(page, site, example("recursion"));
  await page.getByRole("checkbox", { name: "@bounce" }).check();
  await page.getByLabel("Recursion depth").fill("3");
  await openTab(page, "Compare");
  await page.getByLabel("Baseline's level").selectOption("0");
  await button(page, "Share").click();
  const titles = await page.getByRole("tab", { includeHidden: true }).allTextContents();
  for (const name of titles) await page.getByRole("dialog").getByRole("checkbox", { name, exact: true }).check();
  const markdown = `# Notes\n\nSome *text*.\n\n${await copied(page, "Copy snippet")}\nMore text.\n`;
  await host(page, otherSite, new MarkdownIt({ html: true }).render(markdown));

  await expect(page.getByRole("table", { name: "Worst-case stack" })).toContainText("@bounce (3 × ");
  await expect(page.getByRole("tab")).toHaveText(titles);
  await expect(page.getByRole("alert")).toHaveCount(0);
  const link = page.getByRole("link", { name: "Open in the playground" });
  await expect(link).toHaveAttribute("href", /#v1\./);
  expect(gfxc(["unlink", (await link.getAttribute("href")) ?? ""])).toBe(example("recursion").trimEnd());
  await expect((await openTab(page, "Compare")).getByRole("table", { name: "Differences" })).toBeVisible();
  await expect(await openTab(page, "Occupancy")).toContainText("fit on a SIMD");
  await expect((await openTab(page, "Run")).getByRole("group", { name: "Launch" })).toBeVisible();
});

test("an unknown pane or a bad number is an error, in the element and in the iframe", async ({
  page,
  site,
  otherSite,
}) => {
  const frame = `<iframe src="${site.url}embed.html?panes=ir,asm#ir=${encodeURIComponent(ADD)}"></iframe>`;
  await host(page, otherSite, script(site) + element('panes="ir,stack" opt-level="O3"') + frame);
  await expect(page.getByRole("alert")).toContainText(["opt-level must be", 'no pane "stack"']);
  await expect(page.frameLocator("body > iframe").getByRole("alert")).toContainText('no pane "asm"');
});

test("just after an edit, Open in the playground opens that edit", async ({ page, context, site, otherSite }) => {
  slowCompiler(site, 900);
  await host(page, otherSite, script(site) + element('opt-level="1"', `${ADD}; ${"long ".repeat(5000)}`));
  await compiled(page);
  await replaceIr(page, `${XOR}; ${"long ".repeat(5000)}`);
  const link = page.getByRole("link", { name: "Open in the playground" });
  const [opened] = await Promise.all([context.waitForEvent("page"), link.click()]);
  await expect(ir(opened)).toContainText("= xor");
  await expect(opened.getByLabel("Optimisation")).toHaveValue("1");
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("an element shows its IR", async ({ page, site, otherSite }) => {
    await host(page, otherSite, script(site) + element());
    await expect(page.getByText("%sum = add")).toBeVisible();
  });
});
