// The tabs that explain a function. Their figures are checked against the command line's.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import type { Explanation, Stats } from "../../web/src/compiler/types";
import {
  assembly,
  button,
  compiled,
  currentLink,
  example,
  expect,
  expectAccessible,
  gfxc,
  ir,
  open,
  ROOT,
  replaceIr,
  test,
} from "../support";

const LOOP = `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) !dbg !2 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %goal = load i32, ptr addrspace(1) %mine, !dbg !3
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = mul i32 %i, %n
  %more = icmp ne i32 %next, %goal
  br i1 %more, label %loop, label %done
done:
  %after = xor i32 %next, 1234
  store i32 %after, ptr addrspace(1) %mine
  ret void
}
!1 = !DIFile(filename: "search.hip", directory: "/src")
!2 = distinct !DISubprogram(name: "k", file: !1, line: 10)
!3 = !DILocation(line: 12, column: 7, scope: !2)
`;

const explanation = (source: string, name: string): Explanation =>
  JSON.parse(gfxc(["-", "--explain", name], source)).explanation;

async function openTab(page: Page, name: string) {
  await page.getByRole("tab", { name }).click();
  const panel = page.getByRole("tabpanel", { name });
  await expect(panel.locator(".explained")).toHaveAttribute("aria-busy", "false");
  return panel;
}

test("a line says what it does, where it came from, and what it waits for", async ({ page, site }) => {
  await open(page, site, LOOP);
  const notes = page.getByRole("region", { name: "About this line" });
  await expect(notes).toHaveCount(0);
  await assembly(page).getByText("global_load_dword").hover();
  await expect(notes).toContainText("Global memory: loads one 32-bit value.");
  await expect(notes).toContainText("search.hip:12:7");
  await expect(notes).toContainText("%goal = load i32");

  await assembly(page).getByText("vmcnt").click();
  await expect(notes).toContainText("may still be loading");
  await expect(assembly(page).locator(".cause")).toContainText(["global_load_dword"]);
  await notes.getByRole("button", { name: /^global_load_dword on line/ }).click();
  await expect(ir(page).locator(".related")).toContainText(["%goal = load"]);

  await assembly(page).focus();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.press("ArrowDown");
  await expect(notes).toContainText("Scalar memory");
});

test("occupancy follows dynamic LDS and the group size, which links keep", async ({ page, site }) => {
  await open(page, site, example("lds-occupancy"));
  const panel = await openTab(page, "Occupancy");
  await expect(panel).toContainText("2 of 8 waves of 64 lanes fit on a SIMD, limited by LDS");
  await expect(panel).toContainText("21,844 bytes (10,924 fewer) would allow 3.");
  await expect(panel.getByRole("img", { name: /^VGPRs: 8 waves up to 64 VGPRs/ })).toBeVisible();
  await panel.getByLabel("Dynamic LDS").fill("1024");
  await expect(panel).toContainText("1 of 8 waves");
  await expect(panel.getByLabel("Dynamic LDS")).toBeFocused();
  await panel.getByLabel("Group size", { exact: true }).fill("512");
  await expect(panel).toContainText("The code is for groups of 256 to 256 work-items.");
  await currentLink(page);
  await page.reload();
  await expect(panel.getByLabel("Dynamic LDS")).toHaveValue("1024");
  await expect(panel).toContainText("cannot be launched");
});

test("pressure is plotted along the listing, with the values at its peak", async ({ page, site }) => {
  const source = example("spills");
  const [vgprs] = explanation(source, "spills").pressure;
  await open(page, site, source);
  const panel = await openTab(page, "Pressure");
  await expect(panel).toContainText(
    `At most ${vgprs?.mostWanted} VGPRs are wanted, first on line ${vgprs?.mostWantedLine}.`,
  );
  await expect(panel.getByRole("table", { name: "Live at the peak" })).toContainText("%values = load volatile");
  await expect(page.locator(".gauge span").first()).toHaveText(`${vgprs?.live[0]}`);
  await panel.getByRole("slider").press("End");
  await expect(assembly(page).locator(".related")).toContainText(["s_endpgm"]);
  await expect(panel.getByRole("slider")).toHaveAttribute("aria-valuetext", /: 0 live$/);
  await button(panel, "SGPRs").click();
  await expect(panel).toContainText(/At most \d+ SGPRs/);
  await openTab(page, "Scratch");
  await expect(page.locator(".gauge")).toHaveCount(0);
});

test("scratch names the use that kept a variable, and the pressure that forced a spill", async ({ page, site }) => {
  await open(page, site, example("spills"));
  const panel = await openTab(page, "Scratch");
  await expect(panel).toContainText('It spills because it may use only 24 VGPRs. "amdgpu-num-vgpr" asks for it.');
  const spill = panel.getByRole("row", { name: /%values = load/ });
  await expect(spill).toContainText("destroys 16 of the 24 available");
  await spill.getByRole("button", { name: /^line / }).click();
  await expect(ir(page).locator(".related")).toContainText(["asm sideeffect"]);

  await replaceIr(page, example("why-scratch"));
  const kept = panel.getByRole("row", { name: /Its address is stored, passed/ });
  await kept.getByRole("button").last().click();
  await expect(ir(page).locator(".related")).toContainText([/call |store /]);
});

test("divergence leads back to its cause", async ({ page, site }) => {
  await open(page, site, LOOP);
  const panel = await openTab(page, "Uniformity");
  await expect(panel.getByRole("row", { name: /%next = mul/ })).toContainText("uniform");
  await expect(ir(page).locator(".divergent").first()).toContainText("%id =");
  await ir(page).getByText("1234").click();
  const chain = panel.getByRole("region", { name: "Cause" }).getByRole("listitem");
  await expect(chain).toContainText([
    "different times",
    "br i1 %more",
    "%more =",
    "%goal =",
    "%mine =",
    "work-item ID",
  ]);
  await chain.last().getByRole("button").click();
  await expect(chain).toHaveCount(6);
  await button(panel, "Branches").click();
  await expect(panel.getByRole("row")).toContainText(["Value or branch", "br i1 %more"]);
});

test("the pipeline marks each pass's changes and draws the graph", async ({ page, site }) => {
  await open(page, site, LOOP);
  const panel = await openTab(page, "Pipeline");
  const graph = panel.getByRole("region", { name: "Control-flow graph" });
  await expect(graph.getByRole("button")).toContainText(["entry", "loop", "done"]);
  await expect(graph.locator(".edge")).toHaveCount(3);
  await expect(graph.locator(".back")).toHaveCount(1);
  await expect(panel.getByRole("option", { name: "expand-fat-pointers" })).toBeDisabled();
  const waits = await panel.getByRole("option", { name: /^insert-waits/ }).getAttribute("value");
  await panel.getByLabel("Pass", { exact: true }).selectOption(waits);
  await currentLink(page);
  await page.reload();
  await expect(panel.getByRole("region", { name: "After insert-waits" }).locator("ins").first()).toContainText(
    "s_waitcnt",
  );
});

test("two targets and two versions are compared, in a link too", async ({ page, site }) => {
  await open(page, site, example("saxpy"), "&cpu=gfx1100");
  const panel = await openTab(page, "Compare");
  await button(panel, "Pin this IR").click();
  await expect(panel).toContainText("is the same, register numbers aside");
  await replaceIr(page, example("saxpy").replace("store float", "store volatile float"));
  await expect(panel.getByRole("table", { name: "Differences" }).locator("ins").first()).toContainText("global_store");
  await panel.getByRole("combobox", { name: "Baseline", exact: true }).fill("gfx900");
  await page.keyboard.press("Enter");
  await expect(panel.getByRole("row", { name: /^Change/ })).toContainText("−32");
  await currentLink(page);
  await page.reload();
  await expect(panel.getByRole("columnheader", { name: "Baseline: gfx900, pinned IR" })).toBeVisible();
  await expect(panel.getByRole("row", { name: /global_load_dword.*global_load_b32/ }).first()).toBeVisible();
});

test("one click gives the figures on all processors", async ({ page, site }) => {
  const source = example("matrix");
  const all: Stats[] = JSON.parse(gfxc(["stats", "-", "--json", "-mcpu=all"], source));
  const able = all.filter(({ functions }) => functions.length > 0);
  await open(page, site, source);
  const panel = await openTab(page, "Compare");
  await button(panel, "All processors").click();
  await expect(panel).toContainText(`${all.length - able.length} cannot compile it`);
  await expect(panel.getByRole("table", { name: "All processors" }).getByRole("row")).toHaveCount(able.length + 1);
  await panel.getByRole("table").getByTitle("Compare with it").first().click();
  await expect(panel.getByRole("table", { name: "Changes" })).toContainText("Matrix");
});

test("the walkthroughs' links open on the views that they speak of", async ({ page, site }) => {
  const text = readFileSync(join(ROOT, "docs/walkthroughs.md"), "utf8");
  const expected = {
    "spill-scratch": "may use only 64 VGPRs",
    "spill-pressure": /Live at the peak.*(%sums = phi|%added = fadd)/,
    "spill-mended": "pinned IR",
    "spill-occupancy": "limited by VGPRs",
    "pal-open": "calls through a pointer",
    "pal-callees": "is recursive",
    "pal-sized": "8 × ",
  };
  for (const [name, words] of Object.entries(expected)) {
    await page.goto(site.url + new RegExp(`^\\[${name}\\]: .*(#.*)`, "m").exec(text)?.[1]);
    await compiled(page);
    await expect(page.getByRole("tabpanel")).toContainText(words);
  }
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
] as const) {
  test(`each view fits in ${colorScheme} at ${width} pixels, and axe finds nothing serious`, async ({ page, site }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await open(page, site, `${example("spills")}\n${LOOP}`);
    await assembly(page).getByText("s_waitcnt").first().click();
    for (const name of ["Occupancy", "Pressure", "Scratch", "Uniformity", "Pipeline", "Compare"]) {
      const panel = await openTab(page, name);
      if (name === "Compare") {
        await panel.getByLabel("Baseline's level").selectOption("0");
        await expect(panel.getByRole("table", { name: "Differences" })).toBeVisible();
      }
      expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
      await expectAccessible(page, ".details, .notes");
    }
  });
}
