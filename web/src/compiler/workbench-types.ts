// Made from crate/workbench by `GFXC_BLESS=1 cargo test`.

import type { Figures, LaunchForm, Request } from "./types";

export type Subject = { 
/**
 * The IR, and the target that it was compiled for. Where there is no IR, its source is assembly.
 */
request: Request, code: Code, };

export type Code = { "assembly": string } | { "object": string };

export type Signature = { 
/**
 * Anything else runs as one wave, and each lane may get its own arguments.
 */
isKernel: boolean, parameters: Array<Parameter>, suggested: LaunchForm, };

export type Parameter = { 
/**
 * With its `%`.
 */
name: string, irType: string, 
/**
 * The kinds of argument that it can take.
 */
kinds: Array<string>, };

export type RunJob = { subject: Subject, form: LaunchForm, };

export type RunResult = { 
/**
 * The form as a launch file for `gfxc run`.
 */
launch: string, 
/**
 * If it is set, the fields after it are empty.
 */
stop: Stopped | null, buffers: Array<Buffer>, 
/**
 * What each lane of a shader or function returned.
 */
results: Array<string>, 
/**
 * In bytes per lane.
 */
deepestStack: number, 
/**
 * Executed by all waves, without waits, no-ops and hints.
 */
instructions: number, };

export type Buffer = { argument: number, length: number, 
/**
 * Its first numbers. One with undefined bits is `?`.
 */
numbers: Array<string>, 
/**
 * For each of those, whether the run changed it.
 */
changed: Array<boolean>, };

export type Stopped = { message: string, 
/**
 * The program broke a rule. Otherwise the simulator cannot tell what would happen.
 */
isFault: boolean, 
/**
 * These two are missing if no instruction is to blame.
 */
moment: Moment | null, line: number | null, };

export type Moment = { group: number, wave: number, step: number, };

export type StepJob = { subject: Subject, 
/**
 * The text of a launch file.
 */
launch: string, moment: Moment, 
/**
 * The lane whose stack is wanted.
 */
lane: number, };

export type Trace = { groups: number, wavesPerGroup: number, 
/**
 * For each step, its line in the assembly; 0 if it has none, as after the function has returned.
 */
lines: Array<number>, 
/**
 * For each step, how many calls deep it is.
 */
depths: Array<number>, };

export type Snapshot = { 
/**
 * For each lane, whether it is on.
 */
exec: Array<boolean>, scc: boolean | null, scalars: Array<RegisterState>, vectors: Array<RegisterState>, lds: Array<string>, 
/**
 * Outermost first.
 */
calls: Array<Activation>, };

export type RegisterState = { name: string, 
/**
 * One for each lane, or one in all.
 */
words: Array<string>, wasJustWritten: boolean, isReadNext: boolean, 
/**
 * No wait has yet proved that its load is done.
 */
isBeingLoaded: boolean, };

export type Activation = { 
/**
 * Empty after the function that was run has returned.
 */
function: string, line: number | null, 
/**
 * Where its frame starts in a lane's scratch memory.
 */
frameStart: number, 
/**
 * From there, as far as any lane has used it.
 */
words: Array<string>, };

export type ExamineJob = { ours: Subject, theirs: Code, 
/**
 * Its function is checked on this launch alone.
 */
form: LaunchForm | null, };

export type Examination = { 
/**
 * What their code is for, which need not be what ours is.
 */
processor: string, triple: string, 
/**
 * Their assembly, or the disassembly of their object. Lines below refer to it.
 */
text: string, 
/**
 * Those that differ come first.
 */
functions: Array<Examined>, };

export type Measures = { ours: Figures[], theirs: Figures[], 
/**
 * Theirs, as text.
 */
metadata: string, };

export type Examined = { name: string, finding: Finding, coverage: Coverage, breaches: Array<Breach>, };

export type Coverage = { percent: number, 
/**
 * Only then is agreement a pass.
 */
isEnough: boolean, 
/**
 * The lines whose instructions ran in no run that was compared.
 */
missed: Array<number>, };

export type Breach = { message: string, cure: string, source: string, line: number | null, };

export type Finding = { "verdict": "agree" } | { "verdict": "differ", 
/**
 * The first difference.
 */
what: string, 
/**
 * The text of a launch file that shows it. It is empty if only a breach does.
 */
launch: string, 
/**
 * Set if the simulator stops, rather than leaves a wrong value.
 */
stop: Stopped | null, 
/**
 * For a wrong value: the lines that last computed it, and the one that stored it.
 */
blamed: Array<number>, } | { "verdict": "skipped", why: string, };

export type Linted = { 
/**
 * Those on some path.
 */
instructions: number, breaches: Array<Breach>, };

export type FlowJob = { subject: Subject, function: string, };

export type Profile = { 
/**
 * Lines, each with how many times all waves executed it.
 */
executions: Array<[number, number]>, accesses: Array<Access>, 
/**
 * Why the run did not finish. The figures are then those up to there.
 */
stop: string | null, };

export type Access = { line: number, isLds: boolean, 
/**
 * These three are sums over the run.
 */
count: number, cost: number, leastCost: number, 
/**
 * The rest is about the execution that wasted most. For LDS: the most dwords that one bank gave in one phase.
 */
ways: number, 
/**
 * How many banks there are, or how many bytes a cache line has.
 */
width: number, 
/**
 * For each dword: its lane, its bank or cache line, and how many dwords that bank gave in the lane's phase.
 */
touches: Array<[number, number, number]>, };
