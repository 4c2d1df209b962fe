// Made from crate/driver by `GFXC_BLESS=1 cargo test`.

export type Request = { 
/**
 * LLVM IR, or assembly. [`crate::decode`] makes it from the bytes of a file.
 */
source: string, 
/**
 * llc's `-mtriple`. Like the next two, it is taken from the input if it is empty.
 */
triple: string, 
/**
 * llc's `-mcpu`.
 */
cpu: string, 
/**
 * llc's `-mattr`, as in `+wavefrontsize64,-xnack`.
 */
mattr: string, 
/**
 * From 0 to 3.
 */
optLevel: number, fileType: FileType, 
/**
 * 4, 5 or 6; with 0 the input decides.
 */
codeObjectVersion: number, 
/**
 * Report each instruction's offset and bytes.
 */
encodings: boolean, 
/**
 * For the worst-case stack: the most frames of one cycle of calls that are live at once. 0 means unknown.
 */
recursionDepth: number, 
/**
 * For the worst-case stack: all the functions that a call through a pointer can reach, if they are known.
 */
indirectCallees: Array<string> | null, 
/**
 * For an explanation's occupancy, and for stats: the LDS that a launch adds to each group.
 */
dynamicLdsBytes: number, 
/**
 * For the same: the work-items in a group. With 0, any size that the function allows.
 */
groupSize: number, 
/**
 * The function, without its `@`, that the report should explain. With none, explanations cost nothing.
 */
explain: string, 
/**
 * The explanation should also have that function after each pass.
 */
explainPasses: boolean, };

export type FileType = "asm" | "obj" | "hsaco";

export type Report = { 
/**
 * The version of gfxc.
 */
version: string, 
/**
 * What the request's source is.
 */
input: InputKind, target: Target | null, diagnostics: Array<Diagnostic>, assembly: string | null, 
/**
 * A hash of the assembly. Links carry it, to tell when another version gives other code.
 */
outputHash: number | null, 
/**
 * In the order of the assembly.
 */
functions: Array<CompiledFunction>, 
/**
 * One for each entry point. In a module without any, one for each function that only its own cycle calls.
 */
stacks: Array<Stack>, metadata: Metadata | null, 
/**
 * Only if the request names a function to explain.
 */
explanation: Explanation | null, };

export type InputKind = "ir" | "assembly";

export type Diagnostic = { severity: Severity, message: string, 
/**
 * What to do about it.
 */
help: string | null, location: Location | null, };

export type Severity = "error" | "warning" | "note";

export type Location = { start: Position, end: Position, };

export type Position = { line: number, column: number, };

export type Target = { triple: string, tripleSource: Source, os: Os, 
/**
 * With any `:xnack` and `:sramecc` setting left to `features`.
 */
processor: string, processorSource: Source, 
/**
 * The module's features, such as `+wavefrontsize64`. A function's `target-features` add to them.
 */
features: Array<string>, featuresSource: Source, 
/**
 * That of all functions if they agree, and else the module's.
 */
waveSize: number, waveSizeSource: Source, 
/**
 * Only HSA has one.
 */
codeObjectVersion: number | null, codeObjectVersionSource: Source, };

export type Os = "hsa" | "pal" | "mesa" | "none";

export type Source = "request" | "runLine" | "input" | "default";

export type CompiledFunction = { 
/**
 * Without `@` or quotes.
 */
name: string, kind: FunctionKind, irLine: number | null, 
/**
 * Its first and last line in the assembly.
 */
lines: [number, number], resources: Resources, frame: Frame, 
/**
 * Its address is taken, or other modules can see it.
 */
mayBeCalledIndirectly: boolean, callsIndirectly: boolean, 
/**
 * A kernel's argument segment. On HSA the hidden arguments are listed too.
 */
arguments: Array<Argument>, 
/**
 * The register words that an entry point asks its driver to set.
 */
registers: Array<Register>, instructions: Array<Instruction>, 
/**
 * For each dual-issue pair: its line, and the IR line of the half that its `irLine` does not give.
 */
secondIrLines: Array<[number, number]>, };

export type FunctionKind = "kernel" | "ps" | "vs" | "gs" | "es" | "hs" | "ls" | "cs" | "callable";

export type Resources = { waveSize: number, 
/**
 * With `vcc` and the like.
 */
sgprs: number, vgprs: number, agprs: number, spilledSgprs: number, spilledVgprs: number, ldsBytes: number, 
/**
 * A launch gives the kernel more LDS, so `ldsBytes` is only a minimum and `occupancy` a maximum.
 */
ldsIsDynamic: boolean, scratchBytes: number, 
/**
 * `scratchBytes` is only a minimum.
 */
stackIsDynamic: boolean, codeBytes: number, 
/**
 * Waves per SIMD. Only entry points have one.
 */
occupancy: number | null, maxOccupancy: number, };

export type Instruction = { line: number, irLine: number | null, reason: Reason, 
/**
 * Only if the request asks for encodings.
 */
encoding: Encoding | null, };

export type Reason = "selected" | "copy" | "spill" | "reload" | "wait" | "hazard" | "hint" | "exec" | "frame";

export type Encoding = { 
/**
 * From the start of its section.
 */
offset: number, 
/**
 * Fields that a relocation fills in are 0.
 */
dwords: Array<number>, };

export type Frame = { 
/**
 * The function's own frame, without its callees'.
 */
size: number, 
/**
 * No constant bounds the frame, so `size` is a minimum.
 */
isDynamic: boolean, 
/**
 * In machine code without its IR: the size is not declared, but follows from the instructions.
 */
isInferred: boolean, 
/**
 * In order of offset, with no gaps. All but outgoing arguments, which lie past the end, add up to `size`.
 */
slots: Array<Slot>, };

export type Slot = { kind: SlotKind, 
/**
 * In machine code without its IR: its kind and size are guessed from the accesses.
 */
isInferred: boolean, 
/**
 * The IR value, with its `%`, or the saved register. It may be empty.
 */
name: string, irLine: number | null, offset: number, size: number, align: number, 
/**
 * The register that it is addressed from, such as `s32`. An entry point's own slots have absolute addresses.
 */
base: string | null, 
/**
 * The lines of the assembly that read or write it.
 */
lines: Array<number>, 
/**
 * Why a variable is not in registers.
 */
cause: Cause | null, 
/**
 * Other variables that use the same bytes, at other times.
 */
sharers: Array<Sharer>, };

export type SlotKind = "variable" | "dynamicVariable" | "result" | "spill" | "savedRegister" | "incomingArgument" | "outgoingArguments" | "emergency" | "padding" | "unknown";

export type Cause = { reason: KeptReason, 
/**
 * The use that is to blame.
 */
irLine: number | null, };

export type Sharer = { 
/**
 * With its `%`. It may be empty.
 */
name: string, irLine: number | null, size: number, };

export type KeptReason = "dynamic" | "volatile" | "escapes" | "indexed" | "irregular";

export type Stack = { 
/**
 * An index into the report's functions, here and in the path.
 */
function: number, 
/**
 * Only a minimum, unless `unbounded` is empty.
 */
bytesPerLane: number, 
/**
 * Rounded up to the unit in which the processor allocates scratch.
 */
bytesPerWave: number, 
/**
 * It is more than the processor can give a wave.
 */
exceedsLimit: boolean, 
/**
 * The frames that attain it, outermost first.
 */
path: Array<Step>, 
/**
 * The last function's outgoing arguments, where no known callee's frame holds them.
 */
outgoingBytes: number, 
/**
 * A cycle of calls can be reached, so the recursion depth matters.
 */
isRecursive: boolean, 
/**
 * One example of each reason why there is no bound.
 */
unbounded: Array<Unbounded>, };

export type Step = { function: number, 
/**
 * How many of its frames follow one another.
 */
count: number, };

export type Unbounded = { reason: UnboundedReason, function: number, 
/**
 * The name of an external callee.
 */
callee: string | null, };

export type UnboundedReason = "recursion" | "indirectCall" | "externalCall" | "dynamicFrame";

export type Metadata = { format: MetadataFormat, 
/**
 * As YAML.
 */
text: string, tree: Array<MetadataNode>, };

export type MetadataFormat = "hsa" | "pal" | "legacyPal" | "config";

export type MetadataNode = { key: string, 
/**
 * Empty for a map, and for a list that holds more than numbers and strings.
 */
value: string, children: Array<MetadataNode>, 
/**
 * Set where the key is a register's number.
 */
register: Register | null, };

export type Register = { 
/**
 * Its number in hexadecimal, if we know no name.
 */
name: string, value: number, fields: Array<Field>, };

export type Field = { name: string, lowBit: number, width: number, value: number, 
/**
 * What a count of blocks amounts to, such as `24 VGPRs`.
 */
meaning: string | null, };

export type Argument = { 
/**
 * It may be empty.
 */
name: string, offset: number, size: number, 
/**
 * As HSA's `.value_kind`, such as `global_buffer` or `hidden_block_count_x`.
 */
valueKind: string, };

export type Explanation = { 
/**
 * An index into the report's functions.
 */
function: number, 
/**
 * One for each of the function's instructions.
 */
notes: Array<Note>, 
/**
 * Only entry points have one.
 */
occupancy: Occupancy | null, 
/**
 * VGPRs, then AGPRs if any are used, then SGPRs.
 */
pressure: Array<Pressure>, spills: Array<Spill>, 
/**
 * The parameters, values and two-way branches that are left after optimisation.
 */
uniformity: Array<Uniformity>, 
/**
 * Only if the request asks for them.
 */
passes: Array<Pass>, };

export type Note = { line: number, 
/**
 * What the opcode does. Its sources are called a, b and c.
 */
description: string, 
/**
 * Why it is there. It is empty for an instruction that simply does what the IR asks.
 */
why: string, 
/**
 * The lines that a wait waits for, that start a hazard, that store what is reloaded, or that reload what is stored.
 */
causes: Array<number>, 
/**
 * Only if the IR has debug information.
 */
source: SourceLine | null, };

export type SourceLine = { file: string, line: number, 
/**
 * 0 if it is unknown.
 */
column: number, };

export type Occupancy = { 
/**
 * Waves per SIMD, with the request's dynamic LDS and group size; 0 if there is a `problem`.
 */
waves: number, 
/**
 * The most that the processor can hold.
 */
maxWaves: number, 
/**
 * The fewest and the most work-items in a group. Of the two, the one that gives more waves counts, as in llc.
 */
groupSizes: [number, number], limits: Array<Limit>, 
/**
 * Why the function cannot be launched with the request's dynamic LDS and group size.
 */
problem: string | null, };

export type Limit = { resource: Resource, used: number, 
/**
 * What it alone allows. LDS and the group size count together, as do VGPRs and AGPRs that share a file.
 */
waves: number, 
/**
 * It allows no more than the function gets, and another amount would allow more.
 */
isLimiting: boolean, 
/**
 * The nearest amount that allows more waves, and how many. For registers and LDS it is always less.
 */
next: [number, number] | null, 
/**
 * The whole staircase: the largest amount of each step, and its waves.
 */
steps: Array<[number, number]>, };

export type Resource = "vgprs" | "agprs" | "sgprs" | "lds" | "groupSize" | "wavesPerEu";

export type Pressure = { file: RegisterFile, 
/**
 * How many the function may use.
 */
limit: number, whyLimit: string, 
/**
 * One count for each of the function's instructions.
 */
live: Array<number>, 
/**
 * The same for dwords that are spilled, and not also in a register.
 */
spilled: Array<number>, 
/**
 * The first line at which the most are live.
 */
peakLine: number, 
/**
 * In the order of their registers.
 */
liveAtPeak: Array<LiveValue>, 
/**
 * The most registers that values want at once, spilled ones included, and the first line at which they do.
 */
mostWanted: number, mostWantedLine: number, 
/**
 * For each instruction: the time, as `stays` count it, at which `live` and `spilled` are taken.
 */
times: Array<number>, 
/**
 * Every value that is ever in this file, or spilled from it.
 */
values: Array<Resident>, };

export type RegisterFile = "sgpr" | "vgpr" | "agpr";

export type LiveValue = { 
/**
 * With its `%`. It is empty for a value that the compiler made, and a phrase for an input that IR has no name for.
 */
name: string, irLine: number | null, 
/**
 * Such as `v[0:3], v7`.
 */
registers: string, count: number, };

export type Resident = { 
/**
 * As in `liveAtPeak`.
 */
name: string, irLine: number | null, 
/**
 * For one dword each: the time at which it comes, the time by which it has left, and the number of its register, or
 * none while it is spilled. A value and its copy may share a register.
 */
stays: Array<[number, number, number | null]>, };

export type Spill = { 
/**
 * With its `%`. It is empty for a value that the compiler made.
 */
name: string, irLine: number | null, file: RegisterFile, home: SpillHome, dwords: number, 
/**
 * Those of its slots in the frame. Values that are never live together share slots.
 */
offsets: Array<number>, 
/**
 * The line of its life at which the most registers are wanted.
 */
peakLine: number, 
/**
 * The registers that the values live there would take, spilled ones included.
 */
wanted: number, 
/**
 * Those that a call or inline assembly on that line destroys.
 */
destroyed: number, 
/**
 * The file's limit, less the registers that are set aside.
 */
available: number, };

export type SpillHome = "scratch" | "agpr" | "vgprLane";

export type Uniformity = { 
/**
 * With its `%`. It is empty for a branch, and for a value that the compiler made.
 */
name: string, irLine: number | null, isBranch: boolean, isDivergent: boolean, why: string, 
/**
 * What makes it divergent, as an index into the same list. The chain ends where divergence starts.
 */
cause: number | null, };

export type Pass = { name: string, 
/**
 * The function after it. Each line starts with a space, with `+` if it is new, or with `-` if the pass removed
 * it. The text is empty if the pass changed nothing.
 */
text: string, added: number, removed: number, 
/**
 * It is the first in IR, in machine IR or in assembly, so no line is marked.
 */
startsForm: boolean, 
/**
 * The control-flow graph, in the order of the text. It is empty if the text is.
 */
blocks: Array<Block>, };

export type Block = { name: string, 
/**
 * The line of its label in the pass's text.
 */
line: number, instructions: number, isChanged: boolean, 
/**
 * Where the wave can go next, as indices into the same list.
 */
successors: Array<number>, 
/**
 * In machine IR: where a lane goes on, if the wave does not go straight there.
 */
laneSuccessors: Array<number>, };

export type Stats = { 
/**
 * Empty if the target could not be found.
 */
processor: string, diagnostics: Array<Diagnostic>, functions: Array<Figures>, };

export type Figures = { name: string, kind: FunctionKind, waveSize: number, vgprs: number, agprs: number, sgprs: number, spilledVgprs: number, spilledSgprs: number, 
/**
 * For an entry point, with the request's dynamic LDS.
 */
ldsBytes: number, frameBytes: number, 
/**
 * The worst-case stack from here, for each lane. The request's recursion depth and indirect callees apply.
 */
scratchBytes: number, 
/**
 * If not, `scratchBytes` is only a minimum.
 */
scratchIsBounded: boolean, 
/**
 * Waves per SIMD, with the request's dynamic LDS and group size; 0 if it cannot be launched with those. Only entry
 * points have one.
 */
occupancy: number | null, maxOccupancy: number, codeBytes: number, 
/**
 * The sum of the mix.
 */
instructions: number, mix: Mix, 
/**
 * Each comes before those inside it. A comparison leaves them out.
 */
loops?: Array<Loop>, };

export type Mix = { vectorAlu: number, matrix: number, scalarAlu: number, 
/**
 * With scratch, buffers and images.
 */
vectorMemory: number, scalarMemory: number, lds: number, 
/**
 * With calls and returns.
 */
branches: number, 
/**
 * With no-ops and hints.
 */
waits: number, 
/**
 * Exports, barriers, messages and the like.
 */
other: number, };

export type Loop = { 
/**
 * The label of its header, and the line of the header's first instruction.
 */
label: string, line: number, 
/**
 * The first and last line of each stretch of the listing that belongs to it.
 */
lines: Array<[number, number]>, 
/**
 * 1 for an outermost loop.
 */
depth: number, 
/**
 * An index into the same list, in which a loop comes before those inside it.
 */
parent: number | null, isInnermost: boolean, instructions: number, mix: Mix, 
/**
 * Instructions that spill or reload a register.
 */
spills: number, reloads: number, 
/**
 * It calls a function, whose time is not counted.
 */
hasCall: boolean, turn: Turn, };

export type Turn = { cycles: number, 
/**
 * The first of `shares`.
 */
bound: Share, 
/**
 * How long each unit is busy, and how long the wave stalls for each reason; the longest first. They overlap.
 */
shares: Array<Share>, 
/**
 * In the order of the turn, as is the next.
 */
stalls: Array<Stall>, timeline: Array<Span>, };

export type Activity = "scalarAlu" | "vectorAlu" | "transcendental" | "matrix" | "scalarMemory" | "lds" | "vectorMemory" | "export" | "branch" | "wait" | "dependency" | "barrier";

export type Share = { activity: Activity, cycles: number, 
/**
 * The line that stalls longest for it.
 */
line: number | null, };

export type Stall = { line: number, cycles: number, 
/**
 * A unit that is busy, or one of the kinds of waiting.
 */
activity: Activity, 
/**
 * The line that it waits for.
 */
cause: number, };

export type Span = { activity: Activity, 
/**
 * Of its first instruction. Arithmetic without a gap is one span.
 */
line: number, start: number, end: number, };

export type FlowView = { blocks: Array<Block>, loops: Array<Loop>, };

export type LibraryEntry = { 
/**
 * Which of the file's code objects has it.
 */
object: number, 
/**
 * Such as `gfx90a:xnack-`.
 */
target: string, name: string, demangled: string, vgprs: number, agprs: number, sgprs: number, spilledVgprs: number, ldsBytes: number, scratchBytes: number, occupancy: number | null, codeBytes: number, };

export type Comparison = { stats: [Stats, Stats], 
/**
 * Empty for a side that did not compile.
 */
assemblies: [string, string], 
/**
 * Empty unless both compiled.
 */
functions: Array<FunctionPair>, };

export type FunctionPair = { 
/**
 * An index into each side's functions.
 */
functions: [number | null, number | null], rows: Array<DiffRow>, };

export type DiffRow = { 
/**
 * A line of each listing, counting from 1.
 */
lines: [number | null, number | null], 
/**
 * There are two, and they do the same to the same values. The numbers of registers and labels may differ, unless
 * the diff is exact.
 */
isSame: boolean, 
/**
 * They look the same but for those numbers, and yet work on other values or branch to another place.
 */
differsInFlow: boolean, };

export type LinkState = { request: Request, view: View, 
/**
 * The version of gfxc that made the link; empty if a script did.
 */
version: string, 
/**
 * The hash in that version's report, if it compiled the input.
 */
outputHash: number | null, };

export type View = { 
/**
 * Such as `frames` or `metadata`. A name that the page does not know opens the first tab.
 */
tab: string, 
/**
 * The first and last selected line.
 */
irLines: [number, number] | null, assemblyLines: [number, number] | null, showDirectives: boolean, hideComments: boolean, 
/**
 * The function that the tabs are about. If the module has none of this name, the page chooses.
 */
function: string, 
/**
 * The open step of the pipeline, counting from 0. Its name, in `parts`, goes first.
 */
pass: number, 
/**
 * What the request is compared with. An empty source, triple or processor is the request's own.
 */
baseline: Request | null, 
/**
 * What the Run tab's form holds, once it has been edited.
 */
launch: LaunchForm | null, 
/**
 * Assembly from elsewhere, to check against the IR.
 */
listing: string, 
/**
 * Or a code object, in base64.
 */
codeObject: string, 
/**
 * All else that the tabs and panes keep: for each, by its name, an object in JSON that only it knows.
 */
parts: Record<string, string> | undefined, };

export type LaunchForm = { function: string, 
/**
 * Up to three numbers, as is the next.
 */
groups: string, groupSize: string, dynamicLds: string, arguments: Array<LaunchArgument>, };

export type LaunchArgument = { 
/**
 * `value`, `lanes` or `buffer`, as in a launch file.
 */
kind: string, 
/**
 * The type of its numbers, such as `f32`.
 */
element: string, numbers: string, };

export type Catalog = { version: string, processors: Array<Processor>, features: Array<string>, 
/**
 * Each one's name and signature.
 */
intrinsics: Array<[string, string]>, maxRecursionDepth: number, };

export type Processor = { name: string, aliases: Array<string>, products: Array<string>, hasWave32: boolean, };
