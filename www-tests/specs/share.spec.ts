import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  button,
  compiled,
  copied,
  currentLink,
  downloaded,
  example,
  expect,
  gfxc,
  ir,
  moduleOf,
  open,
  openFile,
  openTab,
  pickProcessor,
  ROOT,
  replaceIr,
  test,
  typeLine,
  visit,
} from "../support";

const lineNumber = (page: Page, pane: string, line: number) =>
  page.locator(`.${pane} .cm-lineNumbers`).getByText(String(line), { exact: true }).last();

test("a link restores the IR, target, assumptions, tab and selected lines", async ({ page, site }) => {
  await open(page, site, example("recursion"), "&cpu=gfx1030&mattr=+wavefrontsize64");
  await page.getByRole("checkbox", { name: "@bounce" }).check();
  await page.getByLabel("Recursion depth").fill("3");
  await page.getByRole("tab", { name: "Metadata" }).click();
  await lineNumber(page, "ir", 6).click();
  await lineNumber(page, "ir", 7).click({ modifiers: ["Shift"] });
  const link = await currentLink(page);
  expect(link).toMatch(/#v1\.[\w-]+$/);
  expect(gfxc(["unlink", link])).toBe(example("recursion"));

  await page.goto("about:blank");
  await page.goto(link);
  await compiled(page);
  await expect(page.getByLabel("Processor")).toHaveValue("gfx1030");
  await expect(page.getByLabel("Wave size")).toHaveValue("64");
  await expect(page.getByRole("tab", { name: "Metadata" })).toHaveAttribute("aria-selected", "true");
  expect(await currentLink(page)).toBe(link);
  await ir(page).focus();
  await expect.poll(() => page.evaluate(() => String(getSelection()))).toMatch(/^define .*\n.*%shader\(float %t\)$/);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("links made by the command line and by the first release open", async ({ page, site }) => {
  await page.goto(gfxc(["link", "-", "-mcpu=gfx1201", "--base", site.url], ADD).trim());
  await expect(assembly(page)).toContainText("s_wait_loadcnt");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await visit(page, site.url + readFileSync(join(ROOT, "crate/driver/tests/links/v1-page.txt"), "utf8").trim());
  await expect(ir(page)).toContainText("@ray_generation");
  await expect(button(page, "Encodings")).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator(".assembly .cm-selectionBackground")).toHaveCount(1);
});

test("back, forward and reload keep edits", async ({ page, site }) => {
  await open(page, site, "");
  await replaceIr(page, ADD);
  await currentLink(page);
  await button(page, "Examples").click();
  await page.getByRole("button", { name: /^SAXPY/ }).click();
  await currentLink(page);
  await page.goBack();
  await expect(ir(page)).toContainText("@add");
  await page.goForward();
  await expect(ir(page)).toContainText("@saxpy");
  await page.reload();
  await expect(assembly(page)).toContainText("saxpy:");
});

test("a draft survives its tab, and neither it nor a link overwrites the other", async ({ page, context, site }) => {
  await open(page, site, "");
  await replaceIr(page, ADD);
  await page.goto("about:blank");
  const other = await context.newPage();
  await open(other, site, example("saxpy"));
  await expect(ir(other)).toContainText("@saxpy");
  await other.close();
  await page.goto(site.url);
  await expect(ir(page)).toContainText("@add");
});

test("a link from a version with other output says so, also after a reload", async ({ page, site }) => {
  const packed = inflateRawSync(Buffer.from(gfxc(["link", "-"], ADD).split("#v1.")[1] ?? "", "base64url"));
  const after = (key: string) => packed.indexOf(key) + key.length + 1;
  packed.write("9", after("version"));
  const linkTo = () => `${site.url}#v1.${deflateRawSync(packed).toString("base64url")}`;
  await visit(page, linkTo());
  await compiled(page);
  await expect(page.getByRole("alert")).toHaveCount(0);
  packed.writeUInt8(packed.readUInt8(after("outputHash")) ^ 1, after("outputHash"));
  await visit(page, linkTo());
  const notice = page.getByRole("alert").filter({ hasText: /made by gfxc 9\..* different output/ });
  await expect(notice).toBeVisible();
  await openTab(page, "Metadata");
  const link = await currentLink(page);
  await page.reload();
  await expect(notice).toBeVisible();
  await page.goto("about:blank");
  await page.goto(link);
  await expect(notice).toBeVisible();
  await typeLine(page, "mine now");
  await expect(notice).toHaveCount(0);
});

test("a cut-off or garbled link says so, and stays in the address bar", async ({ page, site }) => {
  const link = gfxc(["link", "-", "--base", site.url], ADD).trim();
  await visit(page, link.slice(0, -30));
  await expect(page.getByRole("alert")).toContainText("cut off");
  expect(page.url()).toBe(link.slice(0, -30));
  await visit(page, `${link.slice(0, -30)}*${link.slice(-29)}`);
  await expect(page.getByRole("alert")).toContainText("garbled");
});

test("a bug report has the link, target, version, input and output, which cannot leave their fences", async ({
  page,
  site,
}) => {
  const source = `; \`\`\`\` <img src=x>\n${ADD}`;
  await open(page, site, source, "&cpu=gfx1100");
  const link = await currentLink(page);
  await button(page, "Share").click();
  expect(await copied(page, "Copy link")).toBe(link);
  const report = await copied(page, "Copy as bug report");
  for (const part of [link, "-mcpu=gfx1100", gfxc(["--version"]).trim(), gfxc(["-", "-mcpu=gfx1100"], source).trim()]) {
    expect(report).toContain(part);
  }
  expect(report).toContain(`\n\`\`\`\`\`llvm\n${source}\`\`\`\`\`\n`);
});

test("a long link gets a warning, and can lose its debug information or become a file", async ({ page, site }) => {
  const noise = Array.from({ length: 100 }, (_, index) => createHash("sha256").update(`${index}`).digest("hex")).join(
    "",
  );
  const source = `@text = constant [9 x i8] c" !dbg !4\\00"
define void @spin(i1 %again) !dbg !3 {
  br label %loop, !dbg !4
loop:
    #dbg_value(i1 %again, !5, !DIExpression(), !4)
  br i1 %again, label %loop, label %done, !dbg !4, !llvm.loop !6
done:
  ret void, !dbg !4
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "${noise}", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "spin", unit: !0, spFlags: DISPFlagDefinition, retainedNodes: !8)
!4 = !DILocation(line: 1, scope: !3)
!5 = !DILocalVariable(name: "again", scope: !3)
!6 = distinct !{!6, !4, !7}
!7 = !{!"llvm.loop.mustprogress"}
!8 = !{!5}
`;
  await open(page, site, source);
  await page.getByRole("tab", { name: "Compare" }).click();
  await page.getByLabel("Baseline's -mattr").fill("+xnack");
  await button(page, "Share").click();
  await expect(page.getByRole("alert")).toContainText("too long for some chat messages");
  expect(JSON.parse(readFileSync(await downloaded(page, "Save the state"), "utf8")).request.source).toBe(source);
  await button(page, "Strip debug information").click();
  await expect(button(page, "Copy as bug report")).toBeEnabled();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByLabel("Baseline's -mattr")).toHaveValue("+xnack");
  const stripped = gfxc(["unlink", await copied(page, "Copy link")]);
  expect(stripped).toContain("!6 = distinct !{!6, !7}");
  expect(stripped).not.toMatch(/!DI|!8/);
  expect(gfxc(["-"], stripped)).toBe(gfxc(["-"], source));
});

async function reopen(page: Page) {
  const link = await currentLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await compiled(page);
}

test("a link of 0.1.0 opens with all that its tabs held, and keeps it in a new link", async ({ page, site }) => {
  await page.goto(site.url + readFileSync(join(ROOT, "crate/driver/tests/links/v1-every-tab.txt"), "utf8").trim());
  for (const round of ["old", "new"]) {
    await expect(page.getByLabel("Numbers of %a"), round).toHaveValue("0.5");
    await expect(page.getByRole("table", { name: "%y" }).getByRole("cell").nth(3)).toHaveText("101.5");
    await expect((await openTab(page, "Occupancy")).getByLabel("Dynamic LDS")).toHaveValue("1024");
    await expect((await openTab(page, "Pipeline")).getByRole("region", { name: /^After / })).not.toHaveAccessibleName(
      "After prepare-module",
    );
    const compare = await openTab(page, "Compare");
    await expect(compare.getByRole("columnheader", { name: "Baseline: gfx900, pinned IR" })).toBeVisible();
    await expect((await openTab(page, "Check")).getByLabel("Their code")).toHaveValue(/saxpy:.*s_endpgm/s);
    await openTab(page, "Run");
    await reopen(page);
  }
});

test("the recipient gets the marks, the explanation, the scroll positions and Raw text", async ({ page, site }) => {
  await open(page, site, `${moduleOf(50_000)}${example("saxpy")}`, "&cpu=gfx942");
  await page.getByLabel("Go to function").selectOption("@saxpy");
  await assembly(page).getByText("v_fmac_f32").click();
  await expect(ir(page).locator(".related")).toBeInViewport();
  const panel = await openTab(page, "Metadata");
  await button(page, "Raw text").click();
  await panel.hover();
  await page.mouse.wheel(0, 150);
  await expect.poll(() => panel.evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(100);
  await page.locator(".assembly .cm-scroller").evaluate((scroller) => (scroller.scrollTop -= 60));
  await page.waitForTimeout(500);
  const positions = () =>
    page.locator(".cm-scroller, .panel").evaluateAll((all) => all.map(({ scrollTop }) => scrollTop));
  const [sent, marked] = [await positions(), await ir(page).locator(".related").innerText()];

  await reopen(page);
  await expect(ir(page).locator(".related")).toHaveText(marked);
  await expect(page.getByRole("region", { name: "About this line" })).toContainText("v_fmac_f32");
  await expect(button(page, "Raw text")).toHaveAttribute("aria-pressed", "true");
  const distance = async () => Math.max(...(await positions()).map((top, index) => Math.abs(top - (sent[index] ?? 0))));
  await expect.poll(distance).toBeLessThan(21);
});

for (const size of [50_000, 2_000_000]) {
  test(`the report of ${size} characters of IR fits in an issue, and the state fits in a file`, async ({
    page,
    site,
  }) => {
    const source = moduleOf(size);
    await open(page, site, ADD);
    await openFile(page, "large.ll", source);
    await page.getByLabel("Go to function").selectOption("@f30");
    await pickProcessor(page, "gfx1100");
    await button(page, "Share").click();
    await expect(button(page, "Copy as bug report")).toBeEnabled({ timeout: 60_000 });
    const report = await copied(page, "Copy as bug report");
    expect(report.length).toBeLessThan(65_536);
    const parts = ["-mcpu=gfx1100", gfxc(["--version"]).trim(), "define i32 @f30(", "\nf30:"];
    for (const part of [size > 100_000 ? "Save the state" : `${site.url}#v1.`, ...parts])
      expect(report).toContain(part);

    const saved = readFileSync(await downloaded(page, "Save the state"));
    await button(page, "Keep only @f30").click();
    await expect(button(page, "Copy as bug report")).toBeEnabled();
    expect(gfxc(["unlink", await copied(page, "Copy link")])).toBe(/define i32 @f30\(.*?\n}\n/s.exec(source)?.[0]);
    await button(page, "Close").click();

    await open(page, site, ADD);
    await openFile(page, "state.gfxc.json", saved);
    await expect(page.getByLabel("Processor")).toHaveValue("gfx1100");
    await expect(page.getByRole("heading", { name: /^Frame of @f30/ })).toBeVisible();
    expect(readFileSync(await downloaded(page, "Download the IR"), "utf8") === source).toBe(true);
    await openFile(page, "cut.json", saved.subarray(0, 1000));
    await expect(page.getByRole("alert")).toContainText("cut off");
  });
}

test("from Check, a report holds the checked code, the verdict and the first difference", async ({ page, site }) => {
  await open(page, site, ADD);
  await openTab(page, "Check");
  await page.getByLabel("Their code").fill(gfxc(["-"], ADD).replace("v_add_u32", "v_sub_u32"));
  await expect(page.getByRole("region", { name: "Difference in add" })).toBeVisible();
  await button(page, "Share").click();
  await expect(button(page, "Copy as bug report")).toBeEnabled();
  expect(await copied(page, "Copy as bug report")).toMatch(
    /@add: differ.*First difference.*the IR gives.*Checked code.*v_sub_u32/s,
  );
});
