// The small things that a new user meets.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  ADD,
  assembly,
  button,
  compiled,
  example,
  expect,
  ir,
  moduleOf,
  open,
  openFile,
  openTab,
  pickProcessor,
  ROOT,
  replaceIr,
  slowCompiler,
  test,
} from "../support";

test("the processor picker takes on Tab what was typed, and guesses nothing", async ({ page, site }) => {
  await open(page, site, `; RUN: llc -mcpu=gfx1030\n${ADD}`);
  const picker = page.getByLabel("Processor");
  for (const [typed, key, shown] of [
    ["MI300X", "Tab", "gfx942"],
    ["GFX900", "Tab", "gfx900"],
    ["gfx90a:xnack-", "Tab", "gfx90a:xnack-"],
    ["RX 560", "Enter", "gfx803"],
    ["", "Enter", "gfx1030"],
    ["RX 550", "Enter", "RX 550"],
  ] as const) {
    await picker.fill(typed);
    await picker.press(key);
    await expect(picker, typed).toHaveValue(shown);
  }
  await expect(page.getByRole("list", { name: "Diagnostics" })).toContainText("is not a processor");
});

test("all tabs follow one chosen function", async ({ page, site }) => {
  slowCompiler(site, 200);
  await open(page, site, `${example("saxpy")}\n${moduleOf(50_000)}`);
  await (await openTab(page, "Run")).getByLabel("Function").selectOption("@f7");
  await button(await openTab(page, "Compare"), "Pin this IR").click();
  for (const name of ["Compare", "Metadata", "Pressure", "Scratch", "Uniformity", "Pipeline", "Run", "Occupancy"]) {
    await expect((await openTab(page, name)).getByRole("combobox", { name: "Function" }), name).toHaveValue("f7");
  }
  await expect(page.getByRole("tabpanel")).toContainText("@f7 is neither");
  await button(page, "Show @saxpy").click();
  await expect(await openTab(page, "Stack frames")).toContainText("Frame of @saxpy");
});

test("no choice and no error moves the panes", async ({ page, site }) => {
  for (const width of [1440, 1366, 1024, 390]) {
    await page.setViewportSize({ width, height: 900 });
    await page.goto("about:blank");
    await open(page, site, example("recursion"));
    const top = async () => (await page.locator(".ir .editor").boundingBox())?.y;
    const before = await top();
    await pickProcessor(page, "gfx942");
    await page.getByLabel("OS", { exact: true }).selectOption("HSA");
    await expect(page.getByLabel("Code object", { exact: true })).toBeVisible();
    expect(await top(), `${width}`).toBe(before);
    await replaceIr(page, "oops");
    await expect(page.getByText("Stale")).toHaveCount(2);
    expect(await top(), `${width}`).toBe(before);
  }
});

test("on a phone the assembly is in view while typing, with the keyboard up too", async ({ page, site }) => {
  for (const height of [740, 420]) {
    await page.setViewportSize({ width: 390, height });
    await open(page, site, `${ADD}${moduleOf(5000)}`);
    await ir(page).focus();
    await page.keyboard.type(" ");
    await compiled(page);
    for (const line of [ir(page).getByText("%sum").first(), assembly(page).getByText("v_add_u32")]) {
      await expect(line).toBeInViewport({ ratio: 1 });
    }
  }
});

test("the chosen pass keeps its own colour while the list has the focus", async ({ page, site }) => {
  await open(page, site, ADD);
  const panel = await openTab(page, "Pipeline");
  await panel.getByRole("option", { name: "select", exact: true }).click();
  await expect(panel.locator("option:checked")).toHaveCSS("-webkit-text-fill-color", "rgb(28, 32, 39)");
});

test("completion shows the types of LLVM IR", async ({ page, site }) => {
  await open(page, site, "");
  await replaceIr(page, "call i32 ");
  await page.keyboard.type("@llvm.amdgcn.mfma.f32.4x4x1f");
  await expect(page.getByRole("option", { name: "4x4x1f32" }).first()).toContainText(
    "<4 x float> (float, float, <4 x float>, i32 immarg",
  );
});

test("an error in a baseline or a listing gives its line, which is numbered and in view", async ({ page, site }) => {
  await open(page, site, ADD);
  const lines = "; a comment\n".repeat(80);
  await button(await openTab(page, "Compare"), "Edit its IR").click();
  for (const [tab, label, text] of [
    ["Compare", "Baseline's IR", "define oops"],
    ["Check", "Their code", "v_oops v0"],
  ] as const) {
    const panel = await openTab(page, tab);
    await panel.getByLabel(label).fill(`${lines}${text}\n${lines}`);
    await expect(panel.getByRole("alert")).toContainText("line 81: ");
    await expect(panel.locator(".faulty")).toHaveText("81");
    await expect(panel.locator(".faulty")).toBeInViewport();
  }
});

test("a picture, or any other file that is no text, leaves the editor alone", async ({ page, site }) => {
  await open(page, site, ADD);
  for (const [name, content, words] of [
    ["page.png", readFileSync(join(ROOT, "docs/screenshot.png")), "PNG image"],
    ["sound.wav", Buffer.from("RIFF\x24\0\0\0WAVE"), "not text"],
  ] as const) {
    await openFile(page, name, content);
    await expect(page.getByRole("alert")).toContainText(words);
    await expect(ir(page)).toContainText("@add");
  }
});
