// Compiles each OpenCL kernel of the corpus in the page, and holds the Run tab to its expected answer.
// It leaves the source, the flags and the IR in target/from-source, for tools/build_native.py.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, madeIr, open, openFile, ROOT, sourceEditor, test, translated } from "../support";

const KERNELS = join(ROOT, "../shared/corpus/kernels");
const OUT = join(ROOT, "target/from-source");
const PROCESSORS = (process.env.PROCESSORS ?? "gfx1100").split(",");
/** The answers were worked out under these. */
const EXACT = "-ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt";

type Argument = { type: string; buffer?: string[]; zeros?: string; value?: string };

/** Numbers stay text, as some have 64 bits. */
const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8").replace(/(?<=[[,:]\s*)-?\d[\w.+-]*/g, '"$&"'));

function formOf(launch: { kernel: string; groups: string[]; group_size: string[]; args: Argument[] }) {
  const argument = ({ type, buffer, zeros, value }: Argument) => ({
    kind: value ? "value" : "buffer",
    element: type,
    numbers: value ?? buffer?.join(" ") ?? `0*${zeros}`,
  });
  const [groups, groupSize] = [launch.groups.join(" "), launch.group_size.join(" ")];
  return { function: launch.kernel, groups, groupSize, dynamicLds: "0", arguments: launch.args.map(argument) };
}

const exactly = (type: string) => (text: string) =>
  type === "f32" ? Math.fround(Number(text)) : type === "f64" ? Number(text) : BigInt(text);

async function shownBuffers(page: Page) {
  const more = page.getByRole("button", { name: /^Show more/ });
  while ((await more.count()) > 0) await more.first().click();
  const cellsOf = (tables: Element[]) =>
    tables.map((table) => [...table.querySelectorAll("td")].map((cell) => cell.textContent));
  return page.locator(".grids table").evaluateAll(cellsOf);
}

test("each kernel of the corpus compiles from source, and gives its answer", async ({ page, site }) => {
  const names = readdirSync(KERNELS).filter((name) => existsSync(join(KERNELS, name, `${name}.cl`)));
  expect(names.length).toBeGreaterThan(40);
  rmSync(OUT, { recursive: true, force: true });
  mkdirSync(OUT, { recursive: true });
  await open(page, site, "");
  for (const [name, cpu] of names.flatMap((name) => PROCESSORS.map((cpu) => [name, cpu] as const))) {
    const path = join(KERNELS, name, `${name}.cl`);
    const [source, launch] = [readFileSync(path, "utf8"), readJson(join(KERNELS, name, "launch.json"))];
    const flags = `${EXACT} ${/^\/\/ flags: (.*)/m.exec(source)?.[1] ?? ""}`;
    const parts = { source: { language: "opencl", flags }, run: { launch: formOf(launch) } };
    const request = { source: `// ${name} on ${cpu}\n${source}`, cpu };
    const state = { gfxcState: 1, request, view: { tab: "run", function: launch.kernel }, parts };
    await openFile(page, "state.json", JSON.stringify(state));
    await expect(sourceEditor(page)).toContainText(`// ${name} on ${cpu}`);
    await translated(page);
    await expect(page.getByText(/^Simulated|^The run stopped/), name).toBeVisible();

    const args: Argument[] = launch.args;
    const [shown, buffers] = [await shownBuffers(page), args.filter(({ value }) => !value)];
    const expected: Record<string, string[]> = readJson(join(KERNELS, name, "expected.json")).buffers;
    for (const [index, numbers] of Object.entries(expected)) {
      const argument = args[Number(index)] as Argument;
      const read = exactly(argument.type);
      const found = shown[buffers.indexOf(argument)]?.map(read) ?? [];
      const wrong = numbers.filter((number, at) => !Object.is(read(number), found[at]));
      expect.soft(wrong.length, `wrong numbers in argument ${index} of ${name} on ${cpu}`).toBe(0);
    }
    const header = `; TARGET: amdgcn-amd-amdhsa ${cpu}\n; FLAGS: ${flags}\n`;
    writeFileSync(join(OUT, `${name}-${cpu}.ll`), header + (await madeIr(page)));
    cpSync(path, join(OUT, `${name}-${cpu}.cl`));
  }
});
