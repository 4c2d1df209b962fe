// No false figures: state that belonged to another input is dropped or shown, and never applied unseen.
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  button,
  compiled,
  copied,
  example,
  expect,
  ir,
  moduleOf,
  open,
  openFile,
  openTab,
  pickProcessor,
  replaceIr,
  slowCompiler,
  test,
  XOR,
} from "../support";

const stack = (page: Page) => page.getByRole("table", { name: "Worst-case stack" });
const diagnostics = (page: Page) => page.getByRole("list", { name: "Diagnostics" });
const command = (page: Page) => page.locator(".command code");

test("a ticked callee that is renamed takes the bound away, and another module drops the ticks", async ({
  page,
  site,
}) => {
  const source = example("recursion");
  await open(page, site, source);
  await page.getByRole("checkbox", { name: "@miss" }).check();
  await expect(stack(page)).not.toContainText("No bound");
  await replaceIr(page, source.replace("0.25", "0.75"));
  await expect(assembly(page)).toContainText("0x3f400000");
  await expect(page.getByRole("checkbox", { name: "@miss" })).toBeChecked();

  await ir(page).getByText("@miss").click();
  await page.keyboard.type("x");
  await expect(stack(page)).toContainText("No bound");
  await expect(page.getByRole("checkbox", { name: "@miss (not in this module)" })).toBeChecked();

  await replaceIr(page, source.replaceAll("@bounce", "@hit"));
  await expect(page.getByRole("alert")).toContainText("no longer assumes pointers that reach only @miss");
  await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(0);
  await expect(stack(page)).toContainText("No bound");
});

test("a depth that is no whole number stays as typed, and bounds nothing", async ({ page, site }) => {
  await open(page, site, example("recursion"));
  await page.getByRole("checkbox", { name: "@bounce" }).check();
  await page.getByLabel("Recursion depth").pressSequentially("2.5", { delay: 100 });
  await expect(page.getByLabel("Recursion depth")).toHaveValue("2.5");
  await expect(page.getByRole("alert")).toContainText("whole number");
  await expect(stack(page)).toContainText("No bound");
});

test("Occupancy refuses what cannot launch and asks for LDS that a launch sizes, and Compare says so", async ({
  page,
  site,
}) => {
  const source = `@shared = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k() {
  store volatile i32 0, ptr addrspace(3) @shared
  call void asm sideeffect "", "~{v60}"()
  ret void
}`;
  await open(page, site, source);
  await expect(page.getByRole("table", { name: "Functions" })).toContainText("≤ 4 of 10");
  const panel = await openTab(page, "Occupancy");
  await expect(panel).toContainText("At most 4 of 10 waves");
  await expect(panel).toContainText("Its LDS is sized at launch");
  await expect(panel).not.toContainText("limited by");
  await panel.getByLabel("Dynamic LDS").fill("74,224");
  await expect(panel.getByRole("status")).toHaveText(/^It cannot be launched.*74224\.$/);

  const compare = await openTab(page, "Compare");
  await button(compare, "Pin this IR").click();
  await expect(compare).toContainText("assume 74,224 bytes of dynamic LDS");
  await expect(compare.getByRole("table", { name: "Changes" })).toContainText("cannot launch");
  await button(compare, "Assume nothing").click();
  await expect(compare.getByRole("table", { name: "Changes" })).toContainText("4 of 10");
});

test("Run follows a change of type, keeps the numbers, and names a mistake in the form's words", async ({
  page,
  site,
}) => {
  const source = "define float @twice(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}";
  await open(page, site, source);
  await openTab(page, "Run");
  const first = page.getByRole("table", { name: "Returned" }).getByRole("cell").first();
  await page.getByLabel("Numbers of %x").fill("21");
  await expect(first).toHaveText("42");
  await replaceIr(page, source.replaceAll("float", "i32").replace("fadd", "mul"));
  await expect(first).toHaveText("441");
  await expect(page.getByLabel("Type of %x")).toHaveValue("i32");
  await page.getByLabel("Numbers of %x").fill("2.5");
  await expect(page.getByRole("alert")).toHaveText("%x: 2.5 is not a number of type i32");
});

for (const size of [0, 50_000]) {
  test(`after an error in ${size} more characters, the target is the broken input's own`, async ({ page, site }) => {
    await open(page, site, example("recursion"));
    await replaceIr(page, `${moduleOf(size)}define void @broken() "target-cpu"="gfx90a" { oops }`);
    await expect(diagnostics(page)).toContainText("oops");
    await expect(page.getByLabel("Processor")).toHaveValue("gfx90a");
    await expect(command(page)).toContainText("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a");
    await button(page, "Share").click();
    await expect(button(page, "Copy as bug report")).toBeEnabled();
    expect(await copied(page, "Copy as bug report")).toMatch(/-mcpu=gfx90a.*@broken/s);
  });
}

test("output that a slow compiler has yet to replace is marked stale, at 2 MB too", async ({ page, site }) => {
  slowCompiler(site, 2500);
  await open(page, site, ADD);
  await replaceIr(page, XOR);
  await expect(page.getByText("Stale")).toHaveCount(2);
  await expect(assembly(page)).toContainText("v_xor_b32");
  await expect(page.getByText("Stale")).toHaveCount(0);
  await openFile(page, "large.ll", moduleOf(2_000_000));
  await expect(ir(page)).toContainText("@f0");
  await expect(page.getByRole("table", { name: "Functions" }).getByText("@add")).toHaveCount(0, { timeout: 1000 });
  await expect(assembly(page)).toContainText("f0:");
});

test("a chosen wave size wins over the IR's, and freezes no other feature", async ({ page, site }) => {
  const features = '"target-cpu"="gfx1100" "target-features"="+16-bit-insts,+wavefrontsize32"';
  await open(page, site, `; RUN: llc -mattr=+cumode\n${ADD.replace(" {", ` ${features} {`)}`);
  await page.getByLabel("Wave size").selectOption("64");
  await expect(diagnostics(page)).toContainText("chosen wave size, 64, replaces");
  await compiled(page);
  await expect(page.getByRole("table", { name: "Functions" }).getByRole("cell", { name: "64" })).toBeVisible();
  await expect(command(page)).toContainText("-mattr=+cumode,+wavefrontsize64");
  await openTab(page, "Run");
  await expect(page.getByRole("table", { name: "Returned" }).getByRole("cell")).toHaveCount(64);

  await open(page, site, ADD, "&cpu=gfx90a:xnack-");
  await page.getByLabel("Wave size").selectOption("64");
  await pickProcessor(page, "gfx90a:xnack+");
  await expect(command(page)).toContainText("-mattr=+wavefrontsize64,+xnack ");
});

test("Pressure marks the peak of what is wanted, lists what is spilled, and follows a picked line", async ({
  page,
  site,
}) => {
  const each = (line: (n: number) => string) => Array.from({ length: 40 }, (_, n) => `${line(n)}\n`).join("");
  const loads = each((n) => `  %x${n} = load volatile i32, ptr addrspace(1) %p`);
  const stores = each((n) => `  store volatile i32 %x${n}, ptr addrspace(1) %p`);
  await open(
    page,
    site,
    `define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-num-vgpr"="24" {\n${loads}${stores}ret void\n}`,
  );
  const panel = await openTab(page, "Pressure");
  await expect(panel).toContainText(/At most 4\d VGPRs are wanted/);
  const peak = panel.getByRole("table", { name: "Live at the peak" });
  await expect(peak.getByRole("row", { name: /%x\d+ = load/ })).toHaveCount(40);
  await expect(peak.getByRole("columnheader", { name: "Spilled" })).toBeVisible();
  await ir(page).getByText("%x3", { exact: true }).first().click();
  await expect(
    panel.getByRole("table", { name: /^Live on line/ }).getByRole("row", { name: /%x\d+ = load/ }),
  ).toHaveCount(4);
});

test("Compare tells a - b from b - a, and has an exact diff", async ({ page, site }) => {
  const source = ADD.replace("= add", "= sub");
  await open(page, site, source);
  const panel = await openTab(page, "Compare");
  await button(panel, "Pin this IR").click();
  await button(panel, "Exact diff").click();
  await expect(panel.getByRole("status")).toContainText("is exactly the same");
  await button(panel, "Exact diff").click();
  await replaceIr(page, source.replace("%a, %b\n", "%b, %a\n"));
  await expect(panel.getByRole("status")).toContainText("differs in 1 line");
  await expect(panel.locator("ins mark")).toHaveText(["v1", "v0"]);
});
