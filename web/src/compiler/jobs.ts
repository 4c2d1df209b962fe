// What the compiler's worker can be asked. crate/wasm/src/worker.rs is the other side.
import type { Catalog, LinkState, Report, Request } from "./types";

export interface Jobs {
  compile: { input: Request; output: Report };
  codeObject: { input: Request; output: Uint8Array<ArrayBuffer> };
  decodeFile: { input: ArrayBuffer; output: string };
  encodeLink: { input: LinkState; output: string };
  decodeLink: { input: string; output: LinkState };
  catalog: { input: null; output: Catalog };
}

export type Job = keyof Jobs;

export interface Failure {
  kind: "refused" | "crashed" | "timedOut" | "unavailable" | "superseded";
  message: string;
}

export type Outcome<T> = { kind: "done"; value: T } | Failure;

export interface Compiler {
  /** A job supersedes those before it on the same `channel`. The promise never rejects. */
  run<J extends Job>(job: J, input: Jobs[J]["input"], channel?: string): Promise<Outcome<Jobs[J]["output"]>>;
}
