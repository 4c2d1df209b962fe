// The jobs of crate/wasm/src/bin/frontend.rs.
import type { Bindings } from "../compiler/bindings";
import type { SourceLanguage } from "../compiler/jobs";
import type { Target } from "../compiler/types";

/** The input is at fault. */
export class Refused extends Error {}
/** A file could not be had. */
export class Unavailable extends Error {}

interface Jobs {
  readBitcode(bytes: ArrayBuffer): string;
  arguments(language: SourceLanguage, target: Target, optimizes: boolean, flags: string): string[];
  internalize(ir: string): string;
  annotate(ir: string, flags: string): string;
  makeOptimizable(ir: string): string;
  addLibrary(bytes: Uint8Array, name: string): null;
  link(ir: string, target: Target): string;
}

export async function fetchFile(name: string) {
  const response = await fetch(name).catch(() => null);
  if (response?.ok) return response;
  throw new Unavailable(`${name} could not be fetched${response ? ` (HTTP ${response.status})` : ""}`);
}

async function load() {
  const bytes = await (await fetchFile("frontend_bg.wasm")).arrayBuffer();
  try {
    const bindings: Bindings = await import(new URL("frontend.js", location.href).href);
    await bindings.default({ module_or_path: await WebAssembly.compile(bytes) });
    return bindings;
  } catch (error) {
    throw new Unavailable(`frontend.js or its module is incomplete (${error})`);
  }
}

let loading: Promise<Bindings> | undefined;

export async function ask<J extends keyof Jobs>(job: J, ...input: Parameters<Jobs[J]>) {
  const [kind, value] = (await (loading ??= load())).answer(job, input);
  if (kind === "refused") throw new Refused(value);
  return value as ReturnType<Jobs[J]>;
}
