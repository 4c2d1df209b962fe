// What the compiler can be asked. The programs in crate/wasm/src/bin are the other side.

import type {
  Catalog,
  Comparison,
  Diagnostic,
  DiffRow,
  Encoding,
  Explanation,
  FlowView,
  LaunchForm,
  LibraryEntry,
  LinkState,
  Report,
  Request,
  Stats,
  Target,
} from "./types";
import type { PackedReport } from "./unpack";
import type * as workbench from "./workbench-types";

/** With `omitsMetadata`, the report has no metadata, and its functions no arguments and registers. */
type Wanted = Request & { omitsMetadata?: boolean };

/** A report on machine code that gfxc did not make says what was `inspected`; and beside IR, what gfxc made of that. */
export type Described = Report & { inspected?: workbench.Subject; ours?: workbench.Subject };

interface CompilerJobs {
  /** With no encodings. */
  compileToText: { input: Wanted; output: PackedReport };
  explain: { input: Wanted; output: Explanation };
  stats: { input: Request; output: Stats };
  /** What a text says of its target, even if it is no valid IR. */
  target: { input: Request; output: Target | null };
  compare: { input: [baseline: Request, request: Request, isExact: boolean]; output: Comparison };
  diff: { input: [left: string, right: string]; output: DiffRow[] };
  decodeFile: { input: ArrayBuffer; output: string };
  /** Empty if the state is too large for a link. */
  encodeLink: { input: LinkState; output: string };
  decodeLink: { input: string; output: LinkState };
  catalog: { input: null; output: Catalog };
}

interface InspectorJobs {
  inspect: { input: workbench.Subject; output: PackedReport };
  explainCode: { input: workbench.Subject; output: Explanation };
  compareCode: CompilerJobs["compare"];
  flow: { input: workbench.FlowJob; output: FlowView };
  library: { input: ArrayBuffer; output: LibraryEntry[] };
  disassemble: { input: [file: ArrayBuffer, object: number, name: string | null]; output: string };
  measure: { input: workbench.ExamineJob; output: workbench.Measures };
}

interface WorkbenchJobs {
  assemble: { input: workbench.Subject; output: Uint8Array<ArrayBuffer> };
  encodings: { input: workbench.Subject; output: [line: number, Encoding][] };
  lint: { input: workbench.Subject; output: workbench.Linted };
  profile: { input: workbench.RunJob; output: workbench.Profile };
  signatures: { input: workbench.Subject; output: workbench.Signature[] };
  run: { input: workbench.RunJob; output: workbench.RunResult };
  trace: { input: workbench.StepJob; output: workbench.Trace };
  step: { input: workbench.StepJob; output: workbench.Snapshot };
  examine: { input: workbench.ExamineJob; output: workbench.Examination };
  bestInput: { input: workbench.RunJob; output: LaunchForm };
}

export type SourceLanguage = "hip" | "opencl";
export type Language = "ir" | SourceLanguage;

/** What to make IR from. */
export interface Translation {
  language: Language;
  text: string;
  /** For source. */
  flags: string;
  optLevel: number;
  /** For IR. */
  linksLibrary: boolean;
  optimizes: boolean;
  target: Target;
}

export interface Translated {
  ir: string | null;
  /** They name lines of the text. */
  diagnostics: Diagnostic[];
}

/** Those of frontend/worker.ts. */
export interface FrontendJobs {
  readBitcode: { input: ArrayBuffer; output: string };
  translate: { input: Translation; output: Translated };
}

export const isForFrontend = (job: Job) => job === "readBitcode" || job === "translate";

export interface Jobs extends CompilerJobs, InspectorJobs, WorkbenchJobs, FrontendJobs {
  /** These two take several modules. With `theirs`, the report is on that code. */
  compile: { input: Wanted & { theirs?: workbench.Code | null }; output: Described };
  codeObject: { input: Request; output: Uint8Array<ArrayBuffer> };
  /** Ends the job on its channel. */
  stop: { input: { isUrgent: boolean }; output: null };
}

export type Job = keyof Jobs;

/** The inspector and the workbench are downloaded for their first jobs. */
export type ModuleName = "compiler" | "inspector" | "workbench";

const INSPECTOR_JOBS: Record<keyof InspectorJobs, true> = {
  inspect: true,
  explainCode: true,
  compareCode: true,
  flow: true,
  library: true,
  disassemble: true,
  measure: true,
};

const WORKBENCH_JOBS: Record<keyof WorkbenchJobs, true> = {
  assemble: true,
  encodings: true,
  lint: true,
  profile: true,
  signatures: true,
  run: true,
  trace: true,
  step: true,
  examine: true,
  bestInput: true,
};

export function moduleOf(job: Job): ModuleName {
  if (job in INSPECTOR_JOBS) return "inspector";
  return job in WORKBENCH_JOBS ? "workbench" : "compiler";
}

export interface Failure {
  kind: "refused" | "crashed" | "timedOut" | "unavailable" | "superseded";
  message: string;
}

export type Outcome<T> = { kind: "done"; value: T } | Failure;

/** The promise never rejects. */
export type Ask = <J extends Job>(job: J, input: Jobs[J]["input"]) => Promise<Outcome<Jobs[J]["output"]>>;

/** Is told how far a long job has come. */
export type OnProgress = (words: string) => void;

export interface Compiler {
  /** A job supersedes those before it on the same `channel`. The promise never rejects. */
  run<J extends Job>(
    job: J,
    input: Jobs[J]["input"],
    channel?: string,
    onProgress?: OnProgress,
  ): Promise<Outcome<Jobs[J]["output"]>>;
}
