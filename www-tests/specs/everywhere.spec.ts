// Sub-paths, the security policy and requests to other origins are checked in every test, by support/site.ts.
import { readdirSync } from "node:fs";
import {
  ADD,
  assembly,
  built,
  button,
  compiled,
  currentLink,
  example,
  expect,
  expectAccessible,
  ir,
  open,
  openTab,
  replaceIr,
  test,
  XOR,
} from "../support";

test("one visit makes it work offline, and a new release replaces the stored one", async ({ page, site }) => {
  const storedReleases = () => page.evaluate(() => caches.keys());
  await open(page, site, ADD);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const [first = ""] = await storedReleases();

  site.files.set("page.js", `document.title = "next release";${built("page.js")}`);
  site.files.set("offline.js", built("offline.js").replace(first.split(" ").at(-1) ?? "", "next"));
  await page.reload();
  await expect(page).toHaveTitle("next release");
  await expect.poll(storedReleases).toEqual([expect.stringMatching(/ next$/)]);

  site.stop();
  await page.reload();
  await expect(page).toHaveTitle("next release");
  await compiled(page);
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
});

test("the other tabs come after the first assembly, and say so if they cannot", async ({ page, site }) => {
  site.failing.add("offline.js");
  await open(page, site, ADD);
  const later = readdirSync(site.folder).filter((name) => name.startsWith("page-") && !site.requested.includes(name));
  expect(later).toHaveLength(1);
  for (const name of later) site.failing.add(name);
  const panel = await openTab(page, "Pressure");
  await expect(panel.getByRole("alert")).toContainText("could not be fetched");
  for (const name of later) site.failing.delete(name);
  await currentLink(page);
  await page.reload();
  await expect(panel).toContainText("At most");
});

for (const fault of ["answers 503", "hangs"]) {
  test(`the stored copy serves while the server ${fault}`, async ({ page, site }) => {
    await open(page, site, ADD);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    for (const name of new Set(site.requested)) {
      if (fault === "hangs") site.held.set(name, new Promise(() => {}));
      else site.failing.add(name);
    }
    await page.reload();
    await replaceIr(page, XOR);
    await expect(assembly(page)).toContainText("v_xor_b32");
  });
}

test("every page has a strict content security policy", () => {
  for (const name of ["index.html", "embed.html", "host.html"]) {
    expect(built(name)).toContain("default-src 'none'");
    expect(built(name)).not.toMatch(/'unsafe-(inline|eval)'/);
  }
});

test("names from the input stay text", async ({ page, site }) => {
  const name = "<img class=injected src=x>";
  const source = `define amdgpu_kernel void @"${name}"(i32 %"${name}") "target-features"="+${name}" {
    %"a${name}" = alloca i32, addrspace(5)
    store volatile i32 0, ptr addrspace(5) %"a${name}"
    ret void
  }`;
  await open(page, site, source);
  await expect(page.getByRole("table", { name: "Slots" })).toContainText(name);
  await expect(page.getByRole("list", { name: "Diagnostics" })).toContainText(name);
  await expect(page.locator(".injected")).toHaveCount(0);
  await page.getByRole("tab", { name: "Metadata" }).click();
  await expect(page.getByRole("table", { name: "Kernel arguments" })).toContainText(name);
  await expect(page.locator(".injected")).toHaveCount(0);
});

test("the keyboard reaches everything, and is never trapped", async ({ page, site }) => {
  await open(page, site, ADD);
  const tabTo = async (target: ReturnType<typeof ir>) => {
    const isThere = () => target.evaluate((element) => element === document.activeElement);
    for (let presses = 0; presses < 80 && !(await isThere()); presses++) await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  };
  await tabTo(button(page, "Examples"));
  await page.keyboard.press("Enter");
  await tabTo(page.getByRole("button", { name: /^soffset/ }));
  await page.keyboard.press("Enter");
  await expect(button(page, "Examples")).toBeFocused();
  await tabTo(ir(page));
  await tabTo(page.getByRole("separator", { name: "Width of the IR" }));
  await page.keyboard.press("ArrowLeft");
  await expect(page.getByRole("separator", { name: "Width of the IR" })).toHaveAttribute("aria-valuenow", "54");
  await tabTo(assembly(page));
  await tabTo(page.getByRole("tab", { name: "Stack frames" }));
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tabpanel", { name: "Metadata" })).toContainText("amdhsa.kernels");
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
] as const) {
  test(`${colorScheme} at ${width} pixels fits, and axe finds nothing serious`, async ({ page, site }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await open(page, site, example("recursion"));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await expectAccessible(page);
    await page.getByRole("tab", { name: "Metadata" }).click();
    await replaceIr(page, "define oops");
    await expect(page.getByText("Stale")).toHaveCount(2);
    await page.getByLabel("Processor").click();
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    for (const dialog of ["Examples", "Drafts", "Share"]) {
      await button(page, dialog).click();
      await expect(page.getByRole("dialog")).toBeVisible();
      await expectAccessible(page);
      await page.keyboard.press("Escape");
    }
  });
}
