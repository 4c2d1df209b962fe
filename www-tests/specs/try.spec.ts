import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import {
  ADD,
  assembly,
  button,
  compiled,
  copied,
  downloaded,
  EXAMPLES,
  example,
  expect,
  gfxc,
  ir,
  open,
  replaceIr,
  test,
  XOR,
} from "../support";

const diagnostics = (page: Page) => page.getByRole("list", { name: "Diagnostics", includeHidden: true });
const table = (page: Page, name: string) => page.getByRole("table", { name });

test("the page opens compiled, and every example gives the command line's assembly", async ({ page, site }) => {
  await page.goto(site.url);
  await expect(assembly(page)).toContainText("s_endpgm");
  expect(EXAMPLES.length).toBeGreaterThanOrEqual(15);
  for (const [index, { name, source }] of EXAMPLES.entries()) {
    await button(page, "Examples").click();
    await page.getByRole("dialog").getByRole("listitem").nth(index).getByRole("button").click();
    await compiled(page);
    expect(await copied(page, "Copy the assembly"), name).toBe(gfxc(["-"], source));
    await expect(diagnostics(page), name).toBeEmpty();
  }
  await expect(page.getByRole("contentinfo")).toContainText("not LLVM's");
  expect(await copied(page, "Copy the llc command")).toBe(
    "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O2 input.ll -o -",
  );
});

test("an error shows in place, and the last good output stays, marked stale", async ({ page, site }) => {
  await open(page, site, ADD);
  await replaceIr(page, ADD.replace("add i32 %a, %b", "add i32 %a, %missing").replaceAll("%sum", '%"😀"'));
  await expect(diagnostics(page)).toContainText("%missing");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("%missing");
  await expect(page.getByText("Stale")).toHaveCount(2);
  await expect(assembly(page)).toContainText("v_add_u32");
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
  await expect(page.getByText("Stale")).toHaveCount(0);
});

test("the editor highlights, searches and completes intrinsics", async ({ page, site }) => {
  await open(page, site, ADD);
  await expect(ir(page).locator(".tok-keyword").first()).toHaveText("define");
  await expect(assembly(page).locator(".tok-keyword").first()).toHaveText("s_waitcnt");
  await button(page, "Search the IR").click();
  await page.keyboard.type("%sum");
  await expect(page.locator(".cm-searchMatch")).toHaveCount(2);
  await replaceIr(page, "call i32 ");
  await page.keyboard.type("@llvm.amdgcn.readfir");
  await page.getByRole("option", { name: /^llvm\.amdgcn\.readfirstlane/ }).click();
  await expect(ir(page)).toHaveText("call i32 @llvm.amdgcn.readfirstlane");
});

test("a file can be opened or dropped, and bitcode that is cut short is named", async ({ page, site }) => {
  await open(page, site, "");
  const choose = async (name: string, buffer: Buffer) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Open").click()]);
    await chooser.setFiles({ name, mimeType: "text/plain", buffer });
  };
  await choose("add.ll", Buffer.from(ADD));
  await expect(assembly(page)).toContainText("v_add_u32");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "xor.ll"));
    return transfer;
  }, XOR);
  await ir(page).dispatchEvent("drop", { dataTransfer });
  await expect(assembly(page)).toContainText("v_xor_b32");
  await choose("add.bc", Buffer.from([0x42, 0x43, 0xc0, 0xde, 0x35, 0x14, 0, 0]));
  await expect(page.getByRole("alert")).toContainText("the bitcode is cut short");
});

test("the target is detected, and each picker overrides it", async ({ page, site }) => {
  const source = `target triple = "amdgcn-amd-amdpal"\n${ADD.replace(" {", ' "target-cpu"="gfx90a" {')}`;
  await open(page, site, source);
  const target = page.getByRole("group", { name: "Target" });
  await expect(target).toContainText("OS from IR");
  await expect(target).toContainText("Processor from IR");
  await expect(page.getByLabel("Processor")).toHaveValue("gfx90a");

  await page.getByLabel("Processor").fill("7900 xtx");
  await page.keyboard.press("Enter");
  await expect(diagnostics(page)).toContainText("made for gfx90a");
  await page.getByLabel("OS", { exact: true }).selectOption("HSA");
  await page.getByLabel("Features").fill("+cumode");
  await page.getByLabel("Wave size").selectOption("64");
  await page.getByLabel("Optimisation").selectOption("-O0");
  await page.getByLabel("Code object", { exact: true }).selectOption("v5");
  await compiled(page);
  const flags = [
    "-mtriple=amdgcn-amd-amdhsa",
    "-mcpu=gfx1100",
    "-mattr=+cumode,+wavefrontsize64",
    "-amdhsa-code-object-version=5",
    "-O0",
  ];
  expect(await copied(page, "Copy the llc command")).toContain(flags.join(" "));
  expect(await copied(page, "Copy the assembly")).toBe(gfxc(["-", ...flags], source));

  await button(page, "Detect from the IR").click();
  await expect(page.getByLabel("Processor")).toHaveValue("gfx90a");
  await page.getByLabel("Wave size").selectOption("32");
  await expect(diagnostics(page)).toContainText("only wave64");
});

test("the assembly has filters, encodings and a function list, and is linked to the IR", async ({ page, site }) => {
  await open(page, site, example("soffset"));
  await expect(assembly(page)).toContainText("; Kernel info");
  await expect(assembly(page)).not.toContainText(".globl");
  await button(page, "Comments").click();
  await expect(assembly(page)).not.toContainText("; Kernel info");
  await ir(page).getByText("store volatile i32 1").hover();
  await expect(assembly(page).locator(".related").filter({ hasText: "buffer_store_dword" })).toHaveCount(1);
  await assembly(page).getByText("s_endpgm").click();
  await expect(ir(page).locator(".related")).toHaveText("  ret void");
  await button(page, "Encodings").click();
  await expect(page.locator(".encodings")).toContainText(/00\w\w: bf810000/);
  await button(page, "Directives").click();
  await expect(assembly(page)).toContainText(".globl");
  await page.getByLabel("Go to function").selectOption("@leaf");
  await expect(assembly(page).getByText("leaf:", { exact: true })).toBeInViewport();
});

test("of 100,000 lines only those in view are drawn", async ({ page, site }) => {
  const noOps = Array(1000).fill("s_nop 0").join("\\0A");
  const source = `define amdgpu_ps void @long() {\n${`call void asm sideeffect "${noOps}", ""()\n`.repeat(100)}ret void\n}`;
  await open(page, site, "");
  // Lines that are drawn only for a moment count too.
  const drawn = await assembly(page).evaluateHandle((content) => {
    const drawn = { most: 0 };
    const count = () => (drawn.most = Math.max(drawn.most, content.childElementCount));
    new MutationObserver(count).observe(content, { childList: true });
    return drawn;
  });
  const file = { name: "long.ll", mimeType: "", buffer: Buffer.from(source) };
  await page.locator("header input[type=file]").setInputFiles(file);
  await expect(assembly(page)).toContainText("s_nop 0");
  await assembly(page).press("ControlOrMeta+End");
  await expect(assembly(page)).toContainText("s_endpgm");
  await expect(page.locator(".assembly .cm-lineNumbers")).toContainText(/10\d{4}/);
  expect(await drawn.evaluate(({ most }) => most)).toBeLessThan(500);
});

test("frames have a sortable table, a picture and the driver's sum", async ({ page, site }) => {
  await open(page, site, example("recursion"));
  const sortByFrame = () => table(page, "Functions").getByRole("button", { name: "Frame" }).click();
  await sortByFrame();
  await sortByFrame();
  await expect(table(page, "Functions").locator("td:first-child")).toHaveText(["@bounce", "@miss", "@ray_generation"]);
  await button(page, "@bounce").click();
  await expect(page.getByRole("img", { name: /^%ray, 32 bytes/ })).toHaveCount(2);
  await table(page, "Slots").getByRole("row", { name: "%ray" }).getByRole("button", { name: /^line/ }).click();
  await expect(assembly(page).locator(".related")).toContainText("scratch_store_b32");

  const stack = table(page, "Worst-case stack");
  await expect(stack).toContainText("No bound: @ray_generation calls through a pointer");
  await page.getByRole("checkbox", { name: "@bounce" }).check();
  await expect(stack).toContainText("No bound: @bounce is recursive");
  await page.getByLabel("Recursion depth").fill("8");
  const report = JSON.parse(gfxc(["-", "--report"], example("recursion")));
  const perLane = 8 * report.functions[2].frame.size;
  const figures = [perLane, 32 * perLane].map((bytes) => bytes.toLocaleString("en-US"));
  await expect(stack.locator("td.number")).toHaveText(figures);
  await expect(stack).not.toContainText("No bound");
});

test("metadata is decoded or raw, and each result downloads", async ({ page, site }) => {
  const source = example("saxpy");
  await open(page, site, source);
  await page.getByRole("tab", { name: "Metadata" }).click();
  await expect(page.getByRole("tabpanel")).toContainText(".wavefront_size 64");
  await expect(table(page, "Kernel arguments").getByRole("row").nth(2).getByRole("cell")).toHaveText([
    "8",
    "8",
    "x",
    "global_buffer",
  ]);
  await page.getByText("COMPUTE_PGM_RSRC1", { exact: true }).click();
  await expect(table(page, "Fields of COMPUTE_PGM_RSRC1")).toContainText(/\d+ VGPRs/);
  await button(page, "Raw text").click();
  await expect(page.getByRole("tabpanel")).toContainText("amdhsa.kernels:");

  const text = async (name: string) => readFileSync(await downloaded(page, name), "utf8");
  expect(await text("Download the assembly")).toBe(gfxc(["-"], source));
  expect(await text("Download the metadata")).toBe(JSON.parse(gfxc(["-", "--report"], source)).metadata.text);
  expect(await text("Code object")).toBe(gfxc(["-", "-filetype=hsaco"], source));
  await open(page, site, example("mesa-scratch"));
  await expect(ir(page)).toContainText("@main");
  await compiled(page);
  expect(await text("Download the frames")).toContain('"main",0,256,4,variable,"%table",absolute');
});
