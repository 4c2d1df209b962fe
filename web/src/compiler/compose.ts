// The jobs that take both modules: the compiler writes assembly, and the workbench assembles it.

import type { Ask, Jobs, Outcome } from "./jobs";
import type { Report, Request } from "./types";
import { unpack } from "./unpack";
import type { Subject } from "./workbench-types";

/** A report's code, for the target that the compiler settled on. */
export function subjectOf(request: Request, { target, assembly }: Report): Subject {
  const flags = target && { triple: target.triple, cpu: target.processor, mattr: target.features.join() };
  return { request: { ...request, ...flags }, code: { assembly: assembly ?? "" } };
}

export async function compile(ask: Ask, request: Request): Promise<Outcome<Report>> {
  const compiled = await ask("compileToText", request);
  if (compiled.kind !== "done") return compiled;
  const report = unpack(compiled.value);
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
