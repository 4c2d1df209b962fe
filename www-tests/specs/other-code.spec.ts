// Every view of machine code that gfxc did not make, and LLVM's code beside gfxc's.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  built,
  button,
  compiled,
  copied,
  currentLink,
  example,
  expect,
  expectAccessible,
  open,
  openFile,
  openTab,
  pickProcessor,
  ROOT,
  type Site,
  slowCompiler,
  test,
} from "../support";
import { actAsCompilerExplorer } from "../support/compiler-explorer";
import { findProgram } from "../support/programs";

const inDocs = (name: string) => readFileSync(join(ROOT, "docs", name), "utf8");
const code = (page: Page) => page.getByRole("textbox", { name: "Machine code" });
const table = (page: Page, name: string) => page.getByRole("table", { name, exact: true });

function llc(source: string, cpu: string, ...flags: string[]) {
  const target = ["-mtriple=amdgcn-amd-amdhsa", `-mcpu=${cpu}`];
  return execFileSync(findProgram("LLC", ["llc-22", "llc"]), [...target, ...flags], { input: source });
}

async function follow(page: Page, site: Site, name: string) {
  const fragment = new RegExp(`^\\[${name}\\]: .*/(#.*)`, "m").exec(inDocs("walkthroughs.md"))?.[1];
  await page.goto("about:blank");
  await page.goto(site.url + fragment);
  await compiled(page);
}

test("llc's object opens as the input, and has every view", async ({ page, site }) => {
  await open(page, site, ADD);
  await openFile(page, "code.o", llc(example("stack-frames"), "gfx942", "-filetype=obj"));
  await expect(code(page)).toBeVisible();
  await expect(page.getByLabel("Processor")).toHaveValue("gfx942");
  const frames = await openTab(page, "Stack frames");
  await expect(frames).toContainText("inferred");
  await expect(frames).toContainText("Worst-case stack");
  await expect(await openTab(page, "Metadata")).toContainText("COMPUTE_PGM_RSRC1");
  await expect(await openTab(page, "Occupancy")).toContainText("waves");
  await expect(await openTab(page, "Pressure")).toContainText("VGPRs");
  await expect(await openTab(page, "Scratch")).toContainText("bytes");
  await expect(await openTab(page, "Check")).toContainText("No hardware rule is broken");
  await expect(await openTab(page, "Pipeline")).toContainText("the code here is not gfxc's");
  const run = await openTab(page, "Run");
  await expect(run).toContainText(/Simulated [\d,]+ instructions/);
  await button(page, "Step through").click();
  await expect(table(page, "Vector registers")).toBeVisible();

  const link = await currentLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await expect(code(page)).toBeVisible();
});

test("a fragment's views follow as one types", async ({ page, site }) => {
  const fragment = "again:\nglobal_load_dword v1, v0, s[0:1]\nv_add_f32 v2, v1, v2\ns_cbranch_scc1 again\ns_endpgm\n";
  await open(page, site, fragment, "&cpu=gfx942");
  await expect(await openTab(page, "Check")).toContainText("broken");
  const loops = await openTab(page, "Loops");
  await expect(loops.getByRole("status")).not.toContainText("waits");
  await code(page).getByText("v_add_f32").click();
  await page.keyboard.press("Home");
  await page.keyboard.insertText("s_waitcnt vmcnt(0)\n");
  await expect(loops.getByRole("status")).toContainText("bound by waits");
  await assembly(page).getByText("s_waitcnt").click();
  await expect(page.locator(".notes")).toContainText("global_load_dword");
  await expect(await openTab(page, "Check")).toContainText("No hardware rule is broken");
  await code(page).focus();
  await page.keyboard.insertText("v_oops\n");
  await expect(page.getByText("v_oops").last()).toBeVisible();
  await expect(page.getByText("Stale").first()).toBeVisible();
});

test("the walkthrough of a Triton kernel's loop goes as it says", async ({ page, site }) => {
  const walkthroughs = inDocs("walkthroughs.md").replaceAll("\n   ", " ");
  for (const name of ["loop-plain", "loop-pipelined"]) {
    await follow(page, site, name);
    const answer = page.getByRole("tabpanel").getByRole("status");
    await expect(answer).toContainText("bound by the matrix unit (512)");
    expect(walkthroughs).toContain(/about [\d,]+ cycles/.exec(await answer.innerText())?.[0]);
    await expect(table(page, "Longest stalls").getByRole("row").nth(1)).toContainText("s_waitcnt");
  }
  await expectAccessible(page, "[role=tabpanel]");
  await button(page, "Graph").click();
  await expect(page.locator(".flow")).toContainText(".LBB0_29");
});

test("the walkthrough of a bank conflict goes as it says", async ({ page, site }) => {
  await follow(page, site, "banks-unpadded");
  await expect(page.getByRole("img", { name: /Lanes against banks.*32-way bank conflict/ })).toBeVisible();
  await expectAccessible(page, "[role=tabpanel]");
  await follow(page, site, "banks-padded");
  await expect(page.getByText("No LDS instruction has a bank conflict.")).toBeVisible();
  await openFile(page, "llc.s", llc(inDocs("examples/transpose.ll"), "gfx1100"));
  await button(page, "Theirs").click();
  await openTab(page, "Run");
  await expect(table(page, "Accesses").getByRole("row").nth(1)).toContainText("ds_load_b3232-way bank conflict");
});

test("the accesses of an earlier launch are marked as stale until the new ones are there", async ({ page, site }) => {
  slowCompiler(site, 3000, "profile");
  await follow(page, site, "banks-unpadded");
  await expect(table(page, "Accesses")).toBeVisible();
  await pickProcessor(page, "gfx1100");
  await expect(page.getByText("Following the accesses…")).toBeVisible();
  await expect(table(page, "Accesses")).toContainText("ds_read_b32");
  await expect(page.locator(".outcome")).toHaveAttribute("aria-busy", "true");
  await expect(table(page, "Accesses")).toContainText("ds_load_b32");
  await expect(page.locator(".outcome")).toHaveAttribute("aria-busy", "false");
});

test("the walkthrough of a miscompile gives a report that a maintainer can act on", async ({ page, site }) => {
  await follow(page, site, "miscompile");
  await expect(page.getByRole("list", { name: "Lines to blame" })).toContainText("v_clz_i32_u32");
  await expect(page.getByRole("contentinfo")).toContainText("This code is not gfxc's");
  await expect(table(page, "Verdicts")).toContainText(/\d+ \(\d+\)/);
  await button(page, "gfxc's").click();
  await expect(page.getByRole("contentinfo")).toContainText("These are the results of gfxc");
  await button(page, "Share").click();
  const report = await copied(page, "Copy as bug report");
  const parts = ["LLVM version 22", "llc -mtriple", "@llvm.ctlz.i8", "the IR gives 0x", ": v_clz_i32_u32", '"args"'];
  for (const words of parts) expect(report).toContain(words);
});

test("a bundle gives a table of kernels, and a damaged one an error", async ({ page, site }) => {
  const kernels = ["_Z4fillPi", "_Z5clearPf"].map((name) => `define amdgpu_kernel void @${name}() { ret void }`);
  const images = ["gfx90a", "gfx1100"].map((cpu) => llc(kernels.join("\n"), cpu, "-filetype=obj"));
  const numbers = (...all: number[]) => Buffer.from(new BigUint64Array(all.map(BigInt)).buffer);
  const [first = 0, second = 0] = images.map(({ length }) => length);
  const header = [Buffer.from("__CLANG_OFFLOAD_BUNDLE__"), numbers(2, 80, first, 0, 80 + first, second, 0)];
  const bundle = Buffer.concat([...header, ...images]);
  await open(page, site, ADD);
  await openFile(page, "cut.hipfb", bundle.subarray(0, 500));
  await expect(page.locator(".notice")).toContainText("cut short or damaged");
  await openFile(page, "kernels.hipfb", bundle);
  await expect(page.getByRole("dialog")).toContainText("4 of 4 kernels");
  await page.getByLabel("Filter by target").selectOption("gfx1100");
  await page.getByLabel("Filter by name").fill("float");
  await expect(page.getByRole("dialog")).toContainText("1 of 4 kernels");
  await button(page, "clear(float*)").click();
  await expect(assembly(page)).toContainText("_Z5clearPf:");
  await expect(assembly(page)).not.toContainText("_Z4fillPi");
  await expect(page.getByLabel("Processor")).toHaveValue("gfx1100");
  await button(page, "Kernels").click();
  await expect(page.getByLabel("Filter by name")).toHaveValue("float");
});

test("an embed takes a listing", async ({ page, site, otherSite }) => {
  const element = `<gfxc-playground panes="assembly,loops"><pre>${inDocs("examples/matmul.s")}</pre></gfxc-playground>`;
  otherSite.files.set("docs.html", `<!doctype html><script defer src="${site.url}embed.js"></script>${element}`);
  await page.goto(`${otherSite.url}docs.html`);
  await expect(page.getByText("Read by gfxc, for gfx942")).toBeVisible();
  await expect(page.getByRole("tabpanel")).toContainText("bound by the matrix unit");
});

test("Compiler Explorer gets the IR only on a press, and its failures are told", async ({ page, site, otherSite }) => {
  const server = actAsCompilerExplorer(otherSite);
  const { host } = new URL(otherSite.url);
  site.files.set("index.html", built("index.html").replaceAll("https://godbolt.org", otherSite.url));
  await page.clock.install();
  await open(page, site, example("saxpy"));
  const check = await openTab(page, "Check");
  await expect(check).toContainText(`Both buttons send your IR to ${host}.`);
  expect(otherSite.requested).toEqual([]);

  const get = () => button(page, `Get LLVM's code from ${host}`).click();
  for (const [mood, words] of [
    ["limiting", "has had too many requests"],
    ["failing", "answered with HTTP 500"],
    ["refusing", "llctrunk did not compile it"],
    ["garbling", "is not Compiler Explorer's"],
  ] as const) {
    server.mood = mood;
    await get();
    await expect(check.getByRole("alert")).toContainText(words);
  }
  server.mood = "hanging";
  await get();
  await button(page, "Stop waiting").click();
  await expect(check.getByRole("alert")).toHaveText("Stopped.");
  await get();
  await page.clock.fastForward(31_000);
  await expect(check.getByRole("alert")).toContainText("no answer within 30 seconds");

  server.mood = "working";
  await button(page, "List its other versions").click();
  await expect(page.getByLabel("Version of llc").getByRole("option")).toHaveText(["llc (trunk)", "llc 22.1.0"]);
  await page.getByLabel("Version of llc").selectOption("llc2210");
  await get();
  await expect(check).toContainText("No difference found in 1 of 1 function");
  await expect(check).toContainText(`llc 22.1.0 at ${host}`);
  await expect(page.getByLabel("Their code")).toHaveValue(/\.amdhsa_kernel.*; NumVgprs/s);

  const [popup] = await Promise.all([
    page.context().waitForEvent("page"),
    button(page, `Open in Compiler Explorer at ${host}`).click(),
  ]);
  const { sessions } = JSON.parse(await popup.locator("pre").innerText());
  expect(sessions[0]).toMatchObject({ language: "llvm", source: example("saxpy"), compilers: [{ id: "llc2210" }] });
});
