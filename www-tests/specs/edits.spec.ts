// An edit to a large module sends, filters and draws only what changed, and must leave what a fresh start would.
import { Text } from "@codemirror/state";
import { Listing } from "../../web/src/editor/listing";
import { assembly, built, copied, currentLink, expect, gfxc, ir, open, openTab, test, typeLine } from "../support";

const kernel = (name: string, type = "i32") => `define amdgpu_kernel void @${name}(ptr addrspace(1) %out) {
  store ${type} 1234, ptr addrspace(1) %out
  ret void
}\n`;
const kernels = (count: number) => Array.from({ length: count }, (_, index) => kernel(`k${index}`)).join("");

test("edits after characters of every width reach the compiler whole", async ({ page, site }) => {
  let source = `; é → 😀 ends\n${kernels(250)}`;
  await open(page, site, source);
  for (const [before, after, shown] of [
    ["1234", "4096", "0x1000"],
    ["ends", "😁😀", "0x1000"],
    ["4096", "8192", "0x2000"],
  ] as const) {
    const line = source.split("\n").find((each) => each.includes(before)) ?? "";
    await ir(page).getByText(before).first().click();
    await page.keyboard.press("End");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText(line.trim().replace(before, after));
    source = source.replace(before, after);
    await expect(assembly(page)).toContainText(shown);
  }
  expect(await copied(page, "Copy the assembly")).toBe(gfxc(["-"], source));
});

test("the tables of functions and stacks follow an edit", async ({ page, site }) => {
  await open(page, site, kernels(3));
  const row = (table: string) => page.getByRole("table", { name: table }).getByRole("row", { name: "@k0" });
  const [frame, stack] = [row("Functions").getByRole("cell").nth(2), row("Worst-case stack").getByRole("cell").nth(1)];
  await expect(frame).toHaveText("0");
  await ir(page).getByText("1234").first().click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("\n%a = alloca [16 x i32], addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %a");
  await expect(frame).toHaveText(/^6[48]$/);
  await expect(stack).toHaveText(/^6[48]$/);
});

test("the assembly's line numbers follow an edit, even one to hidden lines alone", async ({ page, site }) => {
  let source = `@a = addrspace(1) global i32 1\n${kernels(2)}`;
  await open(page, site, source);
  const lastNumber = page.locator(".assembly .cm-lineNumbers .cm-gutterElement").last();
  for (const [place, typed] of [
    ["1234", "\nstore volatile i32 5, ptr addrspace(1) %out"],
    ["global", '\nmodule asm "\\09.p2align 2"'],
  ] as const) {
    const before = await lastNumber.innerText();
    await ir(page).getByText(place).first().click();
    await page.keyboard.press("End");
    await page.keyboard.insertText(typed);
    source = source.replace(new RegExp(`${place}.*`), (line) => line + typed);
    await expect(lastNumber).not.toHaveText(before);
    const line = gfxc(["-"], source).split("\n")[Number(await lastNumber.innerText()) - 1];
    expect(await assembly(page).locator(".cm-line").last().textContent()).toBe(line);
  }
});

test("a key changes the address only once there is a new link", async ({ page, site }) => {
  await open(page, site, kernels(250));
  await typeLine(page, "first");
  const before = await currentLink(page);
  const addresses = await page.evaluateHandle(() => {
    const seen: string[] = [];
    navigation.addEventListener("currententrychange", () => seen.push(location.href));
    return seen;
  });
  await typeLine(page, "second");
  const after = await currentLink(page);
  const seen = await addresses.jsonValue();
  expect(seen.at(-1)).toBe(after);
  expect(seen).not.toContain(before);
});

test("an explanation fades while the next is slow to come", async ({ page, site }) => {
  const dawdle = `addEventListener("message", ({ data }) => {
    for (const end = Date.now() + 2000; data[0] === "explain" && Date.now() < end; );
  });`;
  site.files.set("worker.js", dawdle + built("worker.js"));
  await open(page, site, kernels(1));
  const answer = (await openTab(page, "Pressure")).locator(".answer");
  await expect(answer).toHaveCSS("opacity", "1");
  await typeLine(page, "");
  await expect(answer).toHaveCSS("opacity", "0.45");
  await expect(answer).toHaveCSS("opacity", "1");
});

test("a listing's changes lead to the text and line numbers of a fresh one", () => {
  const sources = [
    kernels(4),
    kernels(4).replace("1234", "7"),
    kernel("k0", "i64") + kernels(4).slice(kernel("k0").length).replace("@k3", "@last"),
    kernels(2),
    "",
    kernels(5),
  ];
  const steps = sources.map((source) => gfxc(["-", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"], source));
  const listing = new Listing();
  let text = Text.empty;
  for (const [showDirectives, hideComments] of [
    [false, false],
    [true, false],
    [false, true],
  ] as const) {
    for (const step of [...steps, ""]) {
      for (const { from, to, insert } of listing.update(step, showDirectives, hideComments).toReversed()) {
        text = text.replace(from, to, Text.of(insert.split("\n")));
      }
      const fresh = new Listing();
      expect(text.toString()).toBe(fresh.update(step, showDirectives, hideComments)[0]?.insert ?? "");
      expect(listing.numbers).toEqual(fresh.numbers);
      const whole = step.split("\n");
      for (const [index, number] of listing.numbers.entries()) {
        expect(whole[number - 1]?.startsWith(text.line(index + 1).text)).toBe(true);
      }
      if (showDirectives) expect(text.toString()).toBe(step.replace(/\n$/, ""));
    }
  }
});
