// From what the user has typed to the IR that the compiler gets.
//
// This clang has no AMDGPU back end, so its optimiser knows nothing of the target. Source therefore goes through it
// twice: once to IR, and, after the steps that the back end would have added, again to be linked and optimised.
import type { OnProgress, SourceLanguage, Translated, Translation } from "../compiler/jobs";
import type { Target } from "../compiler/types";
import { clang, type Run } from "./clang";
import { readDiagnostics } from "./diagnostics";
import { ask } from "./module";
import { files, loadPacks } from "./packs";
import { preambleOf } from "./preamble";
import { precompile } from "./precompiled";

const words = (text: string) => text.trim().split(/\s+/);

const PLAIN_DIAGNOSTICS = words("-fno-caret-diagnostics -fdiagnostics-print-source-range-info");
/** We want only names and lines of the debug information. Tracking each store makes it larger. */
const CHEAP_DEBUG_INFO = words("-Xclang -fexperimental-assignment-tracking=disabled");
const PLACES = words("-resource-dir=/clang --rocm-path=/rocm -nostdlibinc");
/** Host code is only parsed. Its C library is WASI's, with the types of 64-bit Linux. */
const HOST = words("--target=x86_64-unknown-linux-gnu -stdlib++-isystem /libc++ -idirafter /libc -D__wasi__");
/** What the AMDGPU back end would tell the optimiser, as far as flags can say it. */
const COST_MODEL = words(`
  -ignore-tti-inline-compatible -inline-threshold=2750 -inlinehint-threshold=3575
  -unroll-threshold=300 -unroll-allow-partial
`).flatMap((flag) => ["-mllvm", flag]);
const LINKED = "-mlink-builtin-bitcode";

const textOf = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

export async function translate(job: Translation, tell: OnProgress): Promise<Translated> {
  if (job.language !== "ir") return fromSource(job, job.language, tell);
  const ir = job.linksLibrary ? await link(job.text, job.target, tell) : job.text;
  return job.optimizes ? optimize(ir, job, tell) : { ir, diagnostics: [] };
}

let hasLibraries = false;

async function link(ir: string, target: Target, tell: OnProgress) {
  await loadPacks(["library"], "the device library", tell);
  for (const name of hasLibraries ? [] : ["opencl", "ocml", "ockl"]) {
    await ask("addLibrary", files.get(`rocm/amdgcn/bitcode/${name}.bc`) ?? new Uint8Array(), name);
  }
  hasLibraries = true;
  return ask("link", ir, target);
}

async function optimize(ir: string, { text, target }: Translation, tell: OnProgress) {
  await loadPacks(["clang"], "clang", tell);
  tell("Running clang…");
  const command = words("-cc1 -O3 -vectorize-slp -emit-llvm -Wno-override-module -o - -x ir input.ll");
  const input = await ask("makeOptimizable", ir);
  const run = await clang([...command, "-triple", target.triple, ...COST_MODEL], { "input.ll": input });
  // The optimiser drops comments, and these name the target.
  const runLines = text.match(/^[ \t]*;.*RUN:.*\n/gm)?.join("") ?? "";
  // So may the triple, which clang has replaced by the plain one.
  const isInTriple = target.processorSource === "input" && !text.includes('"target-cpu"');
  const header = isInTriple ? `; RUN: llc -mcpu=${target.processor}\n` : runLines;
  return conclude([run], "input.ll", text, run.output && header + textOf(run.output).replace(/^; ModuleID.*\n/, ""));
}

async function fromSource(job: Translation, language: SourceLanguage, tell: OnProgress) {
  const [file, isHip] = [language === "hip" ? "input.hip" : "input.cl", language === "hip"];
  await loadPacks(isHip ? ["clang", "library", "hip"] : ["clang", "library"], "clang", tell);
  const given = await ask("arguments", language, job.target, job.optLevel > 0, job.flags);
  const { command, run } = await plan(
    [...PLACES, ...(isHip ? HOST : []), ...PLAIN_DIAGNOSTICS, ...CHEAP_DEBUG_INFO, ...given],
    file,
  );
  if (!command) return conclude([run], file, job.text, null);

  // Bitcode is quicker to write and to read, but `internalize` needs text.
  const parse = command
    .filter((word, index) => word !== LINKED && command[index - 1] !== LINKED)
    .map((word) => (word === "-emit-llvm" && !isHip ? "-emit-llvm-bc" : word));
  const headers = isHip && (await precompile(parse, preambleOf(job.text), tell));
  tell("Running clang…");
  const first = await clang(
    [...parse, "-disable-llvm-passes", ...(headers ? words("-include-pch headers -fno-validate-pch") : []), file],
    { [file]: job.text, ...(headers && { headers }) },
  );
  if (!first.output) return conclude([run, first], file, job.text, null);

  const raw = isHip ? await ask("internalize", textOf(first.output)) : first.output;
  const second = await clang(["-cc1", ...COST_MODEL, ...command.slice(1), "-x", "ir", "raw"], { raw });
  const ir = second.output && (await ask("annotate", textOf(second.output), job.flags));
  return conclude([run, first, second], file, job.text, ir);
}

let lastPlan: { key: string; command: string[] | undefined; run: Run } | undefined;

/** Asks clang's driver what it would run. The command comes without its input. */
async function plan(given: string[], file: string) {
  const key = given.join("\0");
  if (lastPlan?.key === key) return lastPlan;
  const run = await clang(["-###", ...given, "-o", "-", file], { [file]: "" });
  const line = /^(?:clang: )?error/m.test(run.said) ? undefined : /"-cc1".*/.exec(run.said)?.[0];
  // Only the back end knows these. `internalize` does the work of one, and the IR repeats the other.
  const known = line?.replace(/"-mllvm" "-(?:amdgpu-internalize-symbols|-amdhsa-code-object-version=\d)"/g, "");
  const unquote = (word: string) => word.slice(1, -1).replace(/\\(.)/g, "$1");
  const command = known
    ?.match(/"(?:[^"\\]|\\.)*"/g)
    ?.map(unquote)
    .slice(0, -1);
  lastPlan = { key, command, run };
  return lastPlan;
}

function conclude(runs: Run[], file: string, text: string, ir: string | null): Translated {
  const diagnostics = runs.flatMap(({ said }) => readDiagnostics(said, file, text));
  if (ir === null && !diagnostics.some(({ severity }) => severity === "error")) {
    const help = runs.at(-1)?.said.trim().slice(0, 500) || "take out the flags that ask for other output";
    diagnostics.push({ severity: "error", message: "clang made no IR", help, location: null });
  }
  return { ir, diagnostics };
}
