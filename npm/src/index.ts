import { compile as compileWith, subjectOf } from "../../web/src/compiler/compose";
import type { Failure } from "../../web/src/compiler/jobs";
import type { Diagnostic, Report, Request } from "../../web/src/compiler/types.js";
import { ask } from "./modules";

export type { Diagnostic, Report };

export type Options = Partial<Pick<Request, keyof typeof DEFAULTS>>;

export interface Result extends Report {
  /** The ELF file, if `fileType` asks for one and there is no error. */
  codeObject: Uint8Array | null;
}

const DEFAULTS = {
  triple: "",
  cpu: "",
  mattr: "",
  optLevel: 2,
  fileType: "asm",
  codeObjectVersion: 0,
  encodings: false,
  recursionDepth: 0,
  indirectCallees: null,
} satisfies Partial<Request>;

/** Compiles LLVM IR. What is wrong with it is in the result's diagnostics. */
export async function compile(source: string, options: Options = {}): Promise<Result> {
  const unknown = Object.keys(options).find((name) => !(name in DEFAULTS));
  if (unknown) throw new TypeError(`gfxc has no option ${unknown}; it has ${Object.keys(DEFAULTS).join(", ")}`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const request = { ...DEFAULTS, ...Object.fromEntries(given), source } as Request;
  const compiled = await compileWith(ask, request);
  if (compiled.kind !== "done") throw errorOf(compiled);

  const result: Result = { ...compiled.value, codeObject: null };
  if (request.fileType === "asm" || result.assembly === null) return result;
  const assembled = await ask("assemble", subjectOf(request, result));
  if (assembled.kind === "done") result.codeObject = assembled.value;
  else if (assembled.kind !== "refused") throw errorOf(assembled);
  else result.diagnostics.push({ severity: "error", message: assembled.message, help: null, location: null });
  return result;
}

function errorOf({ kind, message }: Failure) {
  return kind === "refused"
    ? new TypeError(`gfxc cannot read its arguments: ${message}`)
    : new Error(`gfxc: ${message}`);
}
