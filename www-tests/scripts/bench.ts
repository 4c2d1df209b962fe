// The browser's part of tools/bench.py, which gives it inputs.json and reads figures.json.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import type { Request } from "../../web/src/compiler/types";
import type { PackedReport } from "../../web/src/compiler/unpack";
import { assembly, expect, ir, openTab, paste, ROOT, test, translated } from "../support";
import { measureSizes } from "../support/sizes";

const folder = process.env.BENCH_FOLDER ?? "";
const ROUNDS = 5;

const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? Number.NaN;

/** A request for the wasm, and the native commands for the same input and for an empty one. */
interface Case {
  request: Partial<Request>;
  command: string[];
  emptyCommand: string[];
}

function timeCommand([program = "", ...flags]: string[]) {
  const start = performance.now();
  execFileSync(program, flags, { stdio: "ignore" });
  return performance.now() - start;
}

/** The sums of each case's median times. Wasm and native take turns by rounds, as a machine's speed drifts. */
async function timeCorpus(page: Page, cases: Case[]) {
  const timeInPage = await page.evaluateHandle(
    async (requests) => {
      const { default: instantiate, answer } = await import(new URL("compiler.js", location.href).href);
      await instantiate();
      const time = (request: Partial<Request>, index: number) => {
        // No function is left from the last request.
        answer("compileToText", { source: "" });
        const start = performance.now();
        const [, [assembly]]: [string, PackedReport] = answer("compileToText", request);
        if (!assembly) throw new Error(`request ${index} did not compile`);
        return performance.now() - start;
      };
      return () => requests.map(time);
    },
    cases.map(({ request }) => request),
  );
  const timed = cases.map((each) => ({ ...each, wasm: [] as number[], native: [] as number[], empty: [] as number[] }));
  // The first round only warms the wasm.
  await timeInPage.evaluate((timeAll) => timeAll());
  for (let round = 0; round < ROUNDS; round++) {
    const times = await timeInPage.evaluate((timeAll) => timeAll());
    // The browser optimises hot functions in the background, which must not slow the native runs.
    await page.waitForTimeout(500);
    for (const [index, each] of timed.entries()) {
      each.wasm.push(times[index] ?? Number.NaN);
      each.native.push(timeCommand(each.command));
      each.empty.push(timeCommand(each.emptyCommand));
    }
  }
  const sum = (key: "wasm" | "native" | "empty") => timed.reduce((total, each) => total + median(each[key]), 0);
  return { wasm: sum("wasm"), native: sum("native") - sum("empty") };
}

/** From the input event that `act` causes until the frame that shows the new assembly has been painted. */
async function timeUntilDrawn(page: Page, act: () => Promise<unknown>) {
  // Lets the page finish the last link, and the editors their highlighting.
  await page.waitForTimeout(1500);
  const timer = await page.evaluateHandle(() => {
    const status = document.querySelector("footer .status") as Element;
    const time = new Promise<number>((resolve) => {
      let start = 0;
      for (const type of ["beforeinput", "input"]) {
        addEventListener(type, ({ timeStamp }) => (start ||= timeStamp), { capture: true, once: true });
      }
      const observer = new MutationObserver(() => {
        if (!status.classList.contains("compiled")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      });
      observer.observe(status, { attributes: true });
    });
    return { time };
  });
  await act();
  return timer.evaluate(({ time }) => time);
}

async function timeModule(page: Page, source: string) {
  const [wholes, edits]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    // With other names, no function is left from the last round.
    const text = `; RUN: llc -mcpu=gfx1100\n${source.replaceAll("@k", `@round${round}_`)}`;
    const file = { name: "module.ll", mimeType: "", buffer: Buffer.from(text) };
    wholes.push(await timeUntilDrawn(page, () => page.locator("header input[type=file]").setInputFiles(file)));
    await expect(assembly(page)).toContainText(`round${round}_0:`);
    // A new instruction in the first kernel also moves all the assembly after it.
    await ir(page).getByText("%x0").first().click();
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    const line = `store volatile i32 ${0x7000 + round}, ptr addrspace(1) %cell`;
    edits.push(await timeUntilDrawn(page, () => page.keyboard.insertText(line)));
    await expect(assembly(page)).toContainText(`0x700${round}`);
  }
  return { whole: median(wholes), edit: median(edits) };
}

async function timeEachTab(page: Page, source: string) {
  const tabs: Record<string, { whole: number; edit: number }> = {};
  for (const title of await page.getByRole("tab").allInnerTexts()) {
    await openTab(page, title);
    tabs[title] = await timeModule(page, source);
  }
  return tabs;
}

/** The first three rounds warm clang. */
async function timeSource(page: Page, example: string) {
  await paste(page, readFileSync(join(ROOT, "web/source-examples", example), "utf8"));
  await translated(page);
  const edits: number[] = [];
  for (let round = 0; round < 3 + ROUNDS; round++) {
    await page.keyboard.press("ControlOrMeta+End");
    edits.push(await timeUntilDrawn(page, () => page.keyboard.insertText(`\n// round ${round}`)));
  }
  return median(edits.slice(3));
}

test("measure", async ({ page, site }) => {
  const { cases, module } = JSON.parse(readFileSync(join(folder, "inputs.json"), "utf8"));
  const sizes = await measureSizes(page, site);
  const corpus = await timeCorpus(page, cases);
  writeFileSync(
    join(folder, "figures.json"),
    JSON.stringify({
      sizes,
      ...corpus,
      tabs: await timeEachTab(page, module),
      opencl: await timeSource(page, "3-opencl-maths.cl"),
      hip: await timeSource(page, "1-hip-reduction.hip"),
    }),
  );
});
