// The jobs that take several modules: the compiler writes assembly, the inspector describes it, the workbench assembles it.

import type { Ask, Described, Jobs, Outcome } from "./jobs";
import type { Report, Request } from "./types";
import { unpack } from "./unpack";
import type { Subject } from "./workbench-types";

/** A report's code, for the target that the compiler settled on. */
export function subjectOf(request: Request, { target, assembly }: Report): Subject {
  const flags = target && { triple: target.triple, cpu: target.processor, mattr: target.features.join() };
  return { request: { ...request, ...flags }, code: { assembly: assembly ?? "" } };
}

export async function compile(ask: Ask, wanted: Jobs["compile"]["input"]): Promise<Outcome<Described>> {
  const { theirs, ...request } = wanted;
  const compiled = await ask("compileToText", request);
  if (compiled.kind !== "done") return compiled;
  let report: Described = unpack(compiled.value);
  const isListing = report.input === "assembly";
  if (isListing || theirs) {
    const ours = subjectOf(request, report);
    const inspected =
      theirs && !isListing ? { ...ours, code: theirs } : { request, code: { assembly: request.source } };
    const outcome = await ask("inspect", inspected);
    if (outcome.kind !== "done") return outcome;
    // A link's hash stays that of gfxc's own output, whichever code is shown.
    const beside = isListing ? {} : { ours, outputHash: report.outputHash };
    report = Object.assign(unpack(outcome.value), { inspected }, beside);
  }
  if (!request.encodings || report.assembly === null) return { kind: "done", value: report };
  const encodings = await ask("encodings", subjectOf(request, report));
  if (encodings.kind === "superseded") return encodings;
  if (encodings.kind === "done") {
    const byLine = new Map(encodings.value);
    for (const { instructions } of report.functions) {
      for (const instruction of instructions) instruction.encoding = byLine.get(instruction.line) ?? null;
    }
  } else {
    const message = `there are no encodings, because the assembler stopped: ${encodings.message}`;
    report.diagnostics.push({ severity: "warning", message, help: null, location: null });
  }
  return { kind: "done", value: report };
}

export async function codeObject(ask: Ask, request: Request): Promise<Outcome<Jobs["codeObject"]["output"]>> {
  const compiled = await compile(ask, { ...request, encodings: false });
  if (compiled.kind !== "done") return compiled;
  const error = compiled.value.diagnostics.find(({ severity }) => severity === "error");
  return error ? { kind: "refused", message: error.message } : ask("assemble", subjectOf(request, compiled.value));
}
