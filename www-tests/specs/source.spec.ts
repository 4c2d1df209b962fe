// HIP, OpenCL, bitcode and the device library in the page.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  built,
  button,
  COLD,
  compiled,
  currentLink,
  expect,
  expectAccessible,
  gfxc,
  ir,
  madeIr,
  open,
  openFile,
  openTab,
  paste,
  pickExample,
  pickProcessor,
  ROOT,
  type Site,
  sourceEditor,
  test,
  translated,
} from "../support";
import { findProgram } from "../support/programs";

const SCALE = `kernel void scale(global float *values, float factor) {
  size_t index = get_global_id(0);
  float scaled = values[index] * factor;
  values[index] = scaled;
}
`;

const SINE = `define amdgpu_kernel void @sine(ptr addrspace(1) %p) {
  %x = load double, ptr addrspace(1) %p
  %y = call double @llvm.sin.f64(double %x)
  store double %y, ptr addrspace(1) %p
  ret void
}
`;

const packs = (site: Site) => site.requested.flatMap((name) => /^packs\/(\w+)-/.exec(name)?.[1] ?? []).sort();
const pack = (name: string) => `packs/${readdirSync(join(ROOT, "dist/packs")).find((file) => file.startsWith(name))}`;
const diagnostics = (page: Page) => page.getByRole("list", { name: "Diagnostics" });
const marked = (editor: ReturnType<typeof ir>) => editor.locator(".related");

test("pasted OpenCL compiles, is linked line by line, and follows its flags and the target", async ({ page, site }) => {
  await open(page, site, ADD);
  await paste(page, SCALE);
  await expect(assembly(page)).toContainText("v_mul_f32", COLD);
  await expect(page.getByLabel("Language")).toHaveValue("opencl");
  await expect(ir(page)).toContainText("%scaled = fmul float");
  await expect(assembly(page)).not.toContainText("s_swappc");
  expect(packs(site)).toEqual(["clang", "library"]);
  await expectAccessible(page);

  await sourceEditor(page).getByText("scaled = values").hover();
  await expect(marked(assembly(page)).filter({ hasText: "v_mul_f32" })).toHaveCount(1);
  await expect(marked(ir(page)).filter({ hasText: "fmul" })).toHaveCount(1);
  await assembly(page).getByText("global_store_dword").hover();
  await expect(marked(sourceEditor(page))).toHaveText("  values[index] = scaled;");

  await paste(page, SCALE.replace("* factor", "* /* é */ FACTOR"));
  await expect(diagnostics(page)).toContainText("3:42 use of undeclared identifier 'FACTOR'");
  await expect(sourceEditor(page).locator(".cm-lintRange-error")).toHaveText("FACTOR");
  await expect(page.getByText("Not compiled")).toBeVisible();
  await page.getByLabel("Flags for clang").fill("-DFACTOR='(3 + 1)' -fno-such-flag");
  await expect(diagnostics(page)).toContainText("unknown argument: '-fno-such-flag'");
  await page.getByLabel("Flags for clang").fill("-DFACTOR='(3 + 1)'");
  await expect(assembly(page)).toContainText("4.0");
  await pickProcessor(page, "MI300X");
  await expect.poll(() => madeIr(page)).toContain('"target-cpu"="gfx942"');
  await compiled(page);
  await expect(diagnostics(page)).toBeEmpty();

  await page.reload();
  await expect(sourceEditor(page)).toContainText("FACTOR");
  await paste(page, ADD);
  await expect(assembly(page)).toContainText("v_add_u32");
  await expect(sourceEditor(page)).toHaveCount(0);
});

test("links and embeds hold the IR, so only an edit fetches clang", async ({ page, site, otherSite }) => {
  await page.goto(`${site.url}#ir=${encodeURIComponent(SCALE)}&lang=opencl&cpu=gfx1100`);
  await translated(page);
  const link = await currentLink(page);
  await button(page, "Share").click();
  const snippet = await page.getByRole("dialog").locator("textarea").inputValue();

  await page.goto(link.replace(site.url, otherSite.url));
  await expect(assembly(page)).toContainText("v_mul_f32");
  await expect(sourceEditor(page)).toContainText("get_global_id");
  site.files.set("doc.html", `<!doctype html><meta charset="utf-8">${snippet.replaceAll(site.url, otherSite.url)}`);
  await page.goto(`${site.url}doc.html`);
  await expect(assembly(page)).toContainText("v_mul_f32");
  expect(packs(otherSite)).toEqual([]);
  await paste(page, SCALE.replace("* factor", "- factor"));
  await expect(assembly(page)).toContainText(/v_sub(rev)?_f32/, COLD);
});

test("the download states its size, can be cancelled and tried again, and then serves offline", async ({
  page,
  site,
}) => {
  await open(page, site, "");
  let release = () => {};
  site.held.set(pack("clang"), new Promise((resolve) => (release = resolve)));
  await paste(page, SCALE);
  await expect(page.getByText(/^Downloading clang: [\d.]+ of 2\d\.\d MB/)).toBeVisible();
  await page.keyboard.type("// typed meanwhile");
  await expect(sourceEditor(page)).toContainText("// typed meanwhile");
  await button(page, "Cancel").click();
  await expect(diagnostics(page)).toContainText("Cancelled");

  site.failing.add(pack("clang"));
  release();
  await button(page, "Try again").click();
  await expect(diagnostics(page)).toContainText("could not be fetched (HTTP 503)");
  site.failing.clear();
  site.files.set(pack("clang"), "<html>Please sign in</html>");
  await button(page, "Try again").click();
  await expect(diagnostics(page)).toContainText("is incomplete");
  site.files.clear();
  await button(page, "Try again").click();
  await translated(page);

  await page.waitForFunction(() => navigator.serviceWorker.controller);
  site.stop();
  await page.reload();
  await paste(page, SCALE.replace("* factor", "- factor"));
  await expect(assembly(page)).toContainText(/v_sub(rev)?_f32/, COLD);
});

test("a site that was built without clang says so", async ({ page, site }) => {
  const worker = built("frontend-worker.js");
  const without = worker.replace(/\{clang:\{file:"packs\/.*?\}\}/, "null");
  expect(without).not.toBe(worker);
  site.files.set("frontend-worker.js", without);
  await open(page, site, "");
  await paste(page, SCALE);
  await expect(diagnostics(page)).toContainText("this site was built without clang");
});

test("twenty HIP kernels compile, and `check` agrees with each", async ({ page, site }) => {
  test.setTimeout(300_000);
  await open(page, site, "", "&cpu=gfx942");
  const folder = join(ROOT, "www-tests/fixtures/hip");
  const verdicts: string[] = [];
  for (const name of readdirSync(folder).sort()) {
    await paste(page, readFileSync(join(folder, name), "utf8"));
    await translated(page);
    await expect(diagnostics(page), name).toBeEmpty();
    verdicts.push(...(gfxc(["check", "-"], await madeIr(page)).match(/^_Z\w+: \w+/gm) ?? []));
  }
  expect(verdicts.filter((verdict) => !verdict.endsWith(": agree"))).toEqual([]);
  expect(new Set(verdicts).size).toBe(20);
});

test("the examples in source compile, and a frame slot has its variable's name", async ({ page, site }) => {
  test.setTimeout(300_000);
  await open(page, site, "");
  await pickExample(page, "OpenCL: maths");
  await expect(assembly(page)).toContainText("v_exp_f32", COLD);
  await pickExample(page, "HIP: a reduction");
  await expect(assembly(page)).toContainText("ds_bpermute_b32", COLD);
  await pickExample(page, "HIP: an array in scratch");
  await expect(page.getByRole("tabpanel")).toContainText("%counts", COLD);
  await expect(page.getByLabel("Processor")).toHaveValue("gfx942");
});

test("one press links the device library, for the target as it changes, and needs no clang", async ({ page, site }) => {
  await page.goto(`${site.url}#ir=${encodeURIComponent(SINE)}`);
  await button(page, "Link the device library").click();
  await expect(assembly(page)).toContainText("v_fma_f64");
  await expect(assembly(page)).not.toContainText("s_swappc");
  await pickProcessor(page, "gfx1100");
  await expect.poll(() => madeIr(page)).toContain("for gfx1100 in wave32");
  await openTab(page, "Run");
  await page.getByLabel("Numbers of %p").fill("1");
  await expect(page.getByRole("table", { name: "%p" }).getByRole("cell")).toHaveText([String(Math.sin(1))]);
  expect(packs(site)).toEqual(["library"]);
  await button(page, "Device library").click();
  await expect(diagnostics(page)).toContainText("needs the device library");
  await expect(ir(page)).toContainText("@llvm.sin.f64");
});

test("Optimise first shows what clang's pipeline makes of IR", async ({ page, site }) => {
  const slow = `; RUN: llc -mcpu=gfx1100
define internal i32 @twice(i32 %x) noinline optnone {
  %y = add i32 %x, %x
  ret i32 %y
}
define i32 @f(i32 %x) noinline optnone {
  %y = call i32 @twice(i32 %x)
  ret i32 %y
}`;
  await open(page, site, slow);
  await expect(assembly(page)).toContainText("s_swappc");
  await button(page, "Optimise first").click();
  await expect(page.getByRole("textbox", { name: "Optimised IR" })).toContainText("shl i32 %x, 1", COLD);
  await expect(assembly(page)).not.toContainText("s_swappc");
  await expect(page.getByLabel("Processor")).toHaveValue("gfx1100");
  await paste(page, slow.replace("%x, %x", "%x, %z"));
  await expect(diagnostics(page)).toContainText("3:20 use of undefined value '%z'");
});

test("bitcode opens as IR that can be edited", async ({ page, site }) => {
  await open(page, site, "");
  await openFile(page, "add.bc", execFileSync(findProgram("LLVM_AS", ["llvm-as-22", "llvm-as"]), { input: ADD }));
  await expect(ir(page)).toContainText("%sum = add i32 %a, %b");
  await expect(assembly(page)).toContainText("v_add_u32");
  expect(packs(site)).toEqual([]);
});
