// The page keeps the user's text and works on, whatever goes wrong around it.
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
  expect,
  gfxc,
  ir,
  open,
  ROOT,
  replaceIr,
  test,
  XOR,
} from "../support";

const WASM = "compiler_bg.wasm";
const wasm = () => readFileSync(join(ROOT, "dist", WASM));
const problems = (page: Page) => page.getByRole("list", { name: "Diagnostics" });

/** The module, with a limit on its memory of this many pages of 64 KiB beyond those that it starts with. */
function withMemoryLimit(module: Buffer, morePages: number) {
  const MEMORY_SECTION = 5;
  let at = 8;
  const readNumber = () => {
    let number = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7)
      number |= ((byte = module.readUInt8(at++)) & 0x7f) << shift;
    return number;
  };
  while (module[at++] !== MEMORY_SECTION) {
    const size = readNumber();
    at += size;
  }
  const start = at;
  const [, , , pages = 0] = Array.from({ length: 4 }, readNumber);
  const limits = [1, 1, ...[pages, pages + morePages].flatMap((number) => [(number & 0x7f) | 0x80, number >> 7])];
  return Buffer.concat([module.subarray(0, start), Buffer.from([limits.length, ...limits]), module.subarray(at)]);
}

test("an internal error names the function and offers a link that repeats it", async ({ page, site }) => {
  site.files.set(WASM, withMemoryLimit(wasm(), 40));
  const divisions = Array.from({ length: 40 }, (_, n) => `%x${n + 1} = udiv <16 x i64> %x${n}, %y`);
  const source = `${ADD}define <16 x i64> @hungry(<16 x i64> %x0, <16 x i64> %y) {
${divisions.join("\n")}
ret <16 x i64> %x40
}`;
  await open(page, site, ADD);
  await replaceIr(page, source);
  await expect(problems(page)).toContainText("internal error in @hungry");
  const link = await copied(page, "Copy a link that repeats it");
  expect(gfxc(["unlink", link])).toBe(source);
  await replaceIr(page, XOR);
  await expect(assembly(page)).toContainText("v_xor_b32");
  expect(site.requested.filter((name) => name === WASM).length).toBeLessThanOrEqual(2);

  await page.goto("about:blank");
  await page.goto(link);
  await expect(problems(page)).toContainText("internal error in @hungry");
});

for (const how of ["refused", "cut short"]) {
  test(`after a download that is ${how}, a link still opens on the next try`, async ({ page, site }) => {
    if (how === "refused") site.failing.add(WASM);
    else site.files.set(WASM, wasm().subarray(0, 100_000));
    const link = `${site.url}#ir=${encodeURIComponent(ADD)}`;
    await page.goto(link);
    await expect(problems(page)).toContainText(how === "refused" ? "HTTP 503" : "is incomplete");
    expect(page.url()).toBe(link);
    site.failing.clear();
    site.files.clear();
    await button(page, "Try again").click();
    await expect(assembly(page)).toContainText("v_add_u32");
  });
}

test("text typed while the compiler cannot be fetched is kept", async ({ page, site }) => {
  site.failing.add(WASM);
  await page.goto(site.url);
  await replaceIr(page, XOR);
  await expect(problems(page)).toContainText("could not be loaded");
  site.failing.clear();
  await page.reload();
  await expect(assembly(page)).toContainText("v_xor_b32");
});

test("the compiler works on while the workbench cannot be fetched", async ({ page, site }) => {
  site.failing.add("workbench_bg.wasm");
  await open(page, site, ADD);
  await button(page, "Encodings").click();
  await expect(problems(page)).toContainText("there are no encodings");
  await expect(assembly(page)).toContainText("v_add_u32");
  await page.getByRole("tab", { name: "Run" }).click();
  await expect(page.getByRole("alert")).toContainText("The simulator could not be loaded");
  site.failing.clear();
  await button(page, "Start again").click();
  await expect(page.getByRole("table", { name: "Returned" })).toBeVisible();
});

test("a large module follows an edit to one function, with its metadata once that is shown", async ({ page, site }) => {
  const kernel = (name: string) => `define amdgpu_kernel void @${name}(ptr addrspace(1) %out) {
  store i32 1234, ptr addrspace(1) %out
  ret void
}\n`;
  const source = Array.from({ length: 250 }, (_, index) => kernel(`k${index}`)).join("");
  await open(page, site, source);
  await ir(page).getByText("1234").first().dblclick();
  await page.keyboard.insertText("4096");
  await expect(assembly(page)).toContainText("0x1000");
  expect(await copied(page, "Copy the assembly")).toBe(gfxc(["-"], source.replace("1234", "4096")));
  await page.getByRole("tab", { name: "Metadata" }).click();
  await expect(page.getByRole("table", { name: "Kernel arguments" })).toContainText("global_buffer");
});

test("input that no link could hold is offered as a file", async ({ page, site }) => {
  await open(page, site, ADD);
  const buffer = Buffer.from(XOR + `; ${"-".repeat(1000)}\n`.repeat(8500));
  await page.locator("header input[type=file]").setInputFiles({ name: "large.ll", mimeType: "", buffer });
  await expect(assembly(page)).toContainText("v_xor_b32");
  await button(page, "Share").click();
  await expect(page.getByRole("alert")).toContainText("too large for a link");
  await expect(button(page, "Copy link")).toBeDisabled();
  expect(page.url()).toBe(site.url);
  await expect(button(page, "Save the state")).toBeEnabled();
});

const STORAGE_FAULTS = {
  full() {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("there is no room", "QuotaExceededError");
    };
    for (let size = 1 << 22, key = 0; size > 0; key++) {
      try {
        localStorage.setItem(String(key), "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  },
  disabled() {
    const refuse = () => {
      throw new DOMException("storage is turned off", "SecurityError");
    };
    Object.defineProperty(window, "localStorage", { get: refuse });
    Object.defineProperty(window, "indexedDB", { get: refuse });
    Object.defineProperty(navigator, "serviceWorker", { get: refuse });
  },
};

for (const [name, fault] of Object.entries(STORAGE_FAULTS)) {
  test(`with storage ${name}, edits compile and survive a reload`, async ({ page, site }) => {
    await page.addInitScript(`if (location.origin !== "null") ({ ${fault} }).${name}()`);
    await page.goto(site.url);
    await compiled(page);
    await replaceIr(page, XOR);
    await expect(assembly(page)).toContainText("v_xor_b32");
    await expect(page.getByRole("alert")).toContainText("drafts are not saved");
    await currentLink(page);
    await page.reload();
    await expect(ir(page)).toContainText("= xor");
  });
}

test("a thousand quick edits leave the page no larger, and its link current", async ({ page, site }) => {
  test.slow();
  const keepMemory = `
    const instantiate = WebAssembly.instantiate;
    WebAssembly.instantiate = async (...inputs) => (self.instance = await instantiate(...inputs));`;
  site.files.set("worker.js", keepMemory + built("worker.js"));
  const sourceWith = (number: number) => ADD.replace("%a, %b\n", `%a, ${number}\n`);
  const tools = await page.context().newCDPSession(page);
  const sizeAfter = async (first: number, last: number) => {
    await ir(page).focus();
    await ir(page).evaluate(
      async (editor, sources) => {
        for (const source of sources) {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", source);
          editor.dispatchEvent(new KeyboardEvent("keydown", { key: "a", ctrlKey: true }));
          editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
          await new Promise((resolve) => setTimeout(resolve, 5));
        }
      },
      Array.from({ length: last - first + 1 }, (_, index) => sourceWith(first + index)),
    );
    await expect(assembly(page)).toContainText(`0x${last.toString(16)}`);
    expect(gfxc(["unlink", await currentLink(page)])).toBe(sourceWith(last));
    await tools.send("HeapProfiler.collectGarbage");
    const [worker, ...others] = page.workers();
    expect(others).toEqual([]);
    return {
      heap: (await tools.send("Runtime.getHeapUsage")).usedSize,
      nodes: (await tools.send("Memory.getDOMCounters")).nodes,
      wasm: Number(await worker?.evaluate("instance.exports.memory.buffer.byteLength")),
      history: await page.evaluate(() => history.length),
    };
  };
  await open(page, site, ADD);
  const before = await sizeAfter(100, 299);
  const after = await sizeAfter(1000, 1999);
  // A report that was kept would take several kilobytes for each edit.
  expect(after.heap - before.heap).toBeLessThan(1_000_000);
  expect(after.nodes - before.nodes).toBeLessThan(200);
  expect(after.wasm - before.wasm).toBeLessThanOrEqual(1 << 16);
  expect(after.history).toBe(before.history);
});
