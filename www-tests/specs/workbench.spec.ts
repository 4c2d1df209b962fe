// The Run and Check tabs, and the second module that they load.
import { execFileSync } from "node:child_process";
import type { Page } from "@playwright/test";
import { assembly, button, compiled, currentLink, downloaded, example, expect, gfxc, open, test } from "../support";
import { findProgram } from "../support/programs";

const SAXPY = example("saxpy");
const ENDLESS = `define amdgpu_kernel void @spin(ptr addrspace(1) %out) {
  br label %loop
loop:
  store volatile i32 1, ptr addrspace(1) %out
  br label %loop
}`;

const GUARDED = `define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %n
  br i1 %inside, label %work, label %done
work:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %n, ptr addrspace(1) %to
  br label %done
done:
  ret void
}`;

const tab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true }).click();
const cells = (page: Page, table: string) => page.getByRole("table", { name: table, exact: true }).getByRole("cell");

function llc(source: string, ...flags: string[]) {
  const target = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"];
  return execFileSync(findProgram("LLC", ["llc-22", "llc"]), [...target, ...flags], { input: source });
}

test("a launch gives a table of results, fits in a link, and runs alike on the command line", async ({
  page,
  site,
}) => {
  await open(page, site, SAXPY);
  await tab(page, "Run");
  await expect(cells(page, "%y").nth(63)).toHaveText("189");
  await page.getByLabel("Numbers of %a").fill("0.5");
  await page.getByLabel("Numbers of %y").fill("100*64");
  await expect(cells(page, "%y").nth(63)).toHaveText("131.5");

  const link = await currentLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.getByLabel("Numbers of %y")).toHaveValue("100*64");
  await expect(cells(page, "%y").nth(3)).toHaveText("101.5");
  const printed = gfxc(["run", "-", "--launch", await downloaded(page, "Launch file")], SAXPY);
  expect(JSON.parse(printed).buffers[2][63]).toBe(131.5);

  await page.getByLabel("Numbers of %x").fill("1 two");
  await expect(page.getByRole("alert")).toHaveText("%x: `two` is not a number");
  await page.getByLabel("Numbers of %x").fill("0..5");
  await expect(page.getByRole("alert")).toContainText("is out of bounds, in lane 5");
});

test("the stepper shows exec, registers by lane and each call's frame, forward and back", async ({ page, site }) => {
  await open(page, site, example("stack-frames"));
  await tab(page, "Run");
  await page.getByLabel("Group size").fill("5");
  await button(page, "Step through").click();
  await expect(page.getByText("exec 0x0000001f")).toBeVisible();
  await expect(cells(page, "Vector registers").nth(4)).toHaveText("00000004");

  const current = page.getByRole("list", { name: "Listing" }).locator("[aria-current=true]");
  const slider = page.getByRole("slider", { name: "Step" });
  await button(page, "Stack").click();
  await page.getByLabel("Show numbers as").selectOption("f32");
  await page.getByLabel("Lane").fill("3");
  while (!(await current.innerText()).includes("s_setpc_b64")) {
    const before = await current.innerText();
    await button(page, "Step").click();
    await expect(current).not.toHaveText(before, { useInnerText: true });
  }
  await expect(page.getByRole("table", { name: "Frame of kernel" })).toContainText("%taps variable2 1 2 4");
  await expect(page.getByRole("table", { name: "Frame of sum" })).toContainText("%last variable4");
  await expect(assembly(page).locator(".related")).toContainText("s_setpc_b64");
  await slider.fill("0");
  await expect(page.getByRole("table", { name: "Frame of kernel" })).toContainText("? ? ? ?");
});

test("the stepper shows LDS", async ({ page, site }) => {
  const source = `@cells = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @fill() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %cell = getelementptr i32, ptr addrspace(3) @cells, i32 %id
  store volatile i32 %id, ptr addrspace(3) %cell
  ret void
}`;
  await open(page, site, source);
  await tab(page, "Run");
  await button(page, "Step through").click();
  await button(page, "LDS").click();
  await expect(cells(page, "LDS").nth(17)).toHaveText("?");
  await page.getByRole("slider", { name: "Step" }).press("End");
  await expect(cells(page, "LDS").nth(17)).toHaveText("00000011");
});

test("an endless run can be stopped, and the next one works", async ({ page, site }) => {
  await open(page, site, ENDLESS);
  await tab(page, "Run");
  await expect(page.getByText("Running…")).toBeVisible();
  await button(page, "Stop").click();
  await expect(page.getByRole("alert")).toContainText("Stopped.");
  await page.getByLabel("Numbers of %out").fill("");
  await expect(page.getByRole("alert")).toContainText("out of bounds");
});

test("llc's listing agrees, and differs once a wait is removed", async ({ page, site }) => {
  const listing = llc(SAXPY).toString();
  await open(page, site, SAXPY);
  await tab(page, "Check");
  await page.getByLabel("Their code").fill(listing);
  await expect(page.getByText("No difference found in 1 of 1 function")).toBeVisible();
  await expect(cells(page, "Verdicts").nth(2)).toHaveText("100%");
  await expect(cells(page, "Verdicts").nth(3)).toHaveText(`${/; Occupancy: (\d+)/.exec(listing)?.[1]} (8)`);
  await button(page, "Metadata").click();
  await expect(page.getByRole("tabpanel")).toContainText(".kernarg_segment_size");

  await button(page, "Diff").click();
  const differences = page.getByRole("table", { name: "Differences" });
  await expect(differences.getByRole("deletion").first()).toBeVisible();
  await expect(differences.getByRole("deletion").filter({ hasText: "s_endpgm" })).toHaveCount(0);

  await button(page, "Verdicts").click();
  await page.getByLabel("Their code").fill(listing.replace(/.*vmcnt\(0\).*\n/, ""));
  await expect(page.getByText("differs from the IR in 1 of 1 function")).toBeVisible();
  await expect(page.getByRole("list", { name: "Listing" }).locator("[aria-current=true]")).toContainText("v_fmac_f32");
  await button(page, "Step through").click();
  await expect(page.getByRole("table", { name: "Vector registers" }).locator(".loading.read")).toHaveCount(2);

  await page.getByLabel("Their code").fill("s_nop 0\nv_oops v0");
  await expect(page.getByRole("alert")).toContainText("line 2: ");
});

test("code that Run's launch does not reach is shaded, until a better input is sought", async ({ page, site }) => {
  await open(page, site, GUARDED);
  await tab(page, "Run");
  await page.getByLabel("Numbers of %n").fill("0");
  await tab(page, "Check");
  await page.getByLabel("Their code").fill(llc(GUARDED).toString());
  await button(page, "Use Run's launch").click();
  await page.getByLabel("Their code").evaluate((area) => area.scrollTo(0, 0));
  await expect(page.locator(".numbered .shaded").first()).toBeAttached();
  await expect(page.locator(".outcome .status.compiled")).toHaveCount(0);

  await tab(page, "Run");
  await button(page, "Seek the input that reaches the most code").click();
  await expect(page.getByLabel("Numbers of %n")).not.toHaveValue("0");
  await tab(page, "Check");
  await expect(cells(page, "Verdicts").nth(2)).toHaveText("100%");
  await expect(page.locator(".numbered .shaded")).toHaveCount(0);
});

test("a fault of the hardware is named, though the values agree", async ({ page, site }) => {
  const unused = "s_cbranch_execnz .Lgo\nv_lshlrev_b64 v[0:1], v7, v[0:1]\n.Lgo: s_endpgm";
  await open(page, site, SAXPY);
  await tab(page, "Check");
  await page.getByLabel("Their code").fill(llc(SAXPY).toString().replace("s_endpgm", `s_mov_b64 exec, 1\n${unused}`));
  await expect(page.getByText("No difference found in 1 of 1 function; 1 hardware rule broken")).toBeVisible();
  await expect(page.getByRole("region", { name: "Broken rule" })).toContainText("Shift64HighRegGfx942");
});

test("a code object is checked as it is, and fits in a link", async ({ page, site }) => {
  await open(page, site, SAXPY);
  const buffer = llc(SAXPY.replace("float %a, float %vx", "float %vy, float %vx"), "-filetype=obj");
  await page.locator("header input[type=file]").setInputFiles({ name: "saxpy.o", mimeType: "", buffer });
  await expect(page.getByRole("alert")).toContainText("the IR gives");
  const link = await currentLink(page);
  await page.goto("about:blank");
  await page.goto(link);
  await compiled(page);
  await expect(page.getByLabel("Their code")).toHaveValue(/v_fma/);
  await expect(page.getByRole("alert")).toContainText("the IR gives");
});
