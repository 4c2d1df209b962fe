// What a text says of itself: its language, its flags, and whether it calls the device library.
import type { Language } from "../compiler/jobs";

/** What starts a line of IR or of assembly, and of no C. */
const IR = /^[ \t>]*(?:define [^@\n]*@|target triple)/m;
const ASSEMBLY = /^[ \t>]*(?:\.amd(?:gcn|hsa|gpu)_|s_endpgm|s_set_?pc|[sv]_\w+ [sv][\d[])/m;
/** A comment may name any of these. */
const HIP = /^(?![ \t]*(?:;|\/\/)).*(?:\b__(?:global|device)__\b|<hip\/hip_\w+\.h>)/m;
const OPENCL =
  /^(?![ \t]*(?:;|\/\/)).*(?:\b(?:__)?kernel\s+(?:__attribute__\s*\(\(.*\)\)\s*)*void\s+\w+\s*\(|\b__kernel\b|[^@\w]get_global_id\s*\()/m;

/** It is asked after each key, and a listing may have megabytes. */
const TELLING_LENGTH = 200_000;

/** Null if the text gives no sign. */
export function languageOf(whole: string): Language | null {
  const text = whole.slice(0, TELLING_LENGTH);
  if (IR.test(text) || /^[ \t]*\.amdgcn_target/m.test(text)) return "ir";
  // Source may hold inline assembly.
  return HIP.test(text) ? "hip" : OPENCL.test(text) ? "opencl" : isListing(text) ? "ir" : null;
}

export const isListing = (text: string) => ASSEMBLY.test(text) && !IR.test(text);

/** Those of a line such as `// flags: -ffast-math`. */
export const flagsIn = (text: string) => /^\/\/ flags:(.*)/m.exec(text)?.[1]?.trim();

/** The last that clang's flags name. */
export const processorIn = (flags: string) =>
  [...flags.matchAll(/(?:^|\s)(?:--offload-arch|--cuda-gpu-arch|-mcpu)=["']?([^\s"']+)/g)].at(-1)?.[1] ?? "";

/** OpenCL's built-ins have C++'s names, as the user's own functions may. These tell them apart. */
const IS_OPENCL = /!opencl\.ocl\.version|!kernel_arg_addr_space|@_Z\d+get_(?:global|local|group)_/;

/** It is asked after each key. To look for two letters first is much quicker than to try a pattern on every line. */
export const callsLibrary = (ir: string) =>
  ir.includes("@_") &&
  (/^[ \t]*declare [^@\n]*@__oc[km]l_/m.test(ir) || (/^[ \t]*declare [^@\n]*@_Z\d/m.test(ir) && IS_OPENCL.test(ir)));
