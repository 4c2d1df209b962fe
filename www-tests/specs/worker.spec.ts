// The compiler's worker, made to hang or trap on a word in the input.
import {
  ADD,
  assembly,
  built,
  compiled,
  currentLink,
  expect,
  gfxc,
  ir,
  open,
  PLANNED_FAULT,
  replaceIr,
  test,
  XOR,
} from "../support";

const LOADER = "worker.js";

test.beforeEach(({ site }) => {
  const misbehave = `
    addEventListener("message", (event) => {
      const source = event.data[0] === "compileToText" ? event.data[1].source : "";
      if (source.includes("hang")) { console.log("hanging"); for (;;); }
      if (source.includes("trap")) { event.stopImmediatePropagation(); throw new WebAssembly.RuntimeError("${PLANNED_FAULT}"); }
    });`;
  site.files.set(LOADER, misbehave + built(LOADER));
});

test("after a trap the text and its link are kept, and the next edit compiles", async ({ page, site }) => {
  await open(page, site, ADD);
  await replaceIr(page, `${ADD}; trap`);
  await expect(page.getByText("crashed and was restarted")).toContainText(PLANNED_FAULT);
  await expect(ir(page)).toContainText("; trap");
  expect(gfxc(["unlink", await currentLink(page)])).toBe(`${ADD}; trap`);
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
});

test("a compilation that hangs blocks no typing, and gives way to the next", async ({ page, site }) => {
  await open(page, site, ADD);
  await Promise.all([
    page.waitForEvent("console", (message) => message.text() === "hanging"),
    replaceIr(page, "; hang"),
  ]);
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
  await compiled(page);
});

test("it also gives way to one key that moves no selection", async ({ page, site }) => {
  await open(page, site, ADD);
  await ir(page).press("ControlOrMeta+End");
  await Promise.all([
    page.waitForEvent("console", (message) => message.text() === "hanging"),
    page.keyboard.insertText("; hang"),
  ]);
  await page.keyboard.press("Backspace");
  await expect(page.getByText(/^Compiled in/)).toBeVisible({ timeout: 15_000 });
});

for (const what of ["link", "file"]) {
  test(`it also gives way to a ${what} that is opened`, async ({ page, site }) => {
    await open(page, site, ADD);
    await Promise.all([
      page.waitForEvent("console", (message) => message.text() === "hanging"),
      replaceIr(page, "; hang"),
    ]);
    const file = { name: "xor.ll", mimeType: "", buffer: Buffer.from(XOR) };
    if (what === "link") await page.evaluate((source) => (location.hash = `ir=${encodeURIComponent(source)}`), XOR);
    else await page.locator("header input[type=file]").setInputFiles(file);
    await expect(assembly(page)).toContainText("v_xor_b32", { timeout: 15_000 });
  });
}

test("a time-out restarts the worker and says so", async ({ page, site }) => {
  await page.clock.install();
  await open(page, site, ADD);
  await Promise.all([
    page.waitForEvent("console", (message) => message.text() === "hanging"),
    replaceIr(page, "; hang"),
  ]);
  await page.clock.fastForward("00:31");
  await expect(page.getByText("no answer within 30 seconds")).toBeVisible();
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
});

test("a compiler that cannot load is reported", async ({ page, site }) => {
  site.files.set(LOADER, `await Promise.reject(new Error("${PLANNED_FAULT}"));`);
  await page.goto(site.url);
  await expect(page.getByText("could not be loaded")).toBeVisible();
});
