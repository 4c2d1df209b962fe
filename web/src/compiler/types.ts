// Made from crate/driver by `GFXC_BLESS=1 cargo test`.

export type Request = { 
/**
 * LLVM IR as text. [`crate::decode`] makes it from the bytes of a file.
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
indirectCallees: Array<string> | null, };

export type FileType = "asm" | "obj" | "hsaco";

export type Report = { 
/**
 * The version of gfxc.
 */
version: string, target: Target | null, diagnostics: Array<Diagnostic>, assembly: string | null, 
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
stacks: Array<Stack>, metadata: Metadata | null, };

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
registers: Array<Register>, instructions: Array<Instruction>, };

export type FunctionKind = "kernel" | "ps" | "vs" | "gs" | "es" | "hs" | "ls" | "cs" | "callable";

export type Resources = { waveSize: number, 
/**
 * With `vcc` and the like.
 */
sgprs: number, vgprs: number, agprs: number, spilledSgprs: number, spilledVgprs: number, ldsBytes: number, scratchBytes: number, 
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

export type Reason = "selected" | "copy" | "spill" | "reload" | "wait" | "hazard" | "exec" | "frame";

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
 * In order of offset, with no gaps. All but outgoing arguments, which lie past the end, add up to `size`.
 */
slots: Array<Slot>, };

export type Slot = { kind: SlotKind, 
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
cause: Cause | null, };

export type SlotKind = "variable" | "dynamicVariable" | "result" | "spill" | "savedRegister" | "incomingArgument" | "outgoingArguments" | "emergency" | "padding";

export type Cause = { reason: KeptReason, 
/**
 * The use that is to blame.
 */
irLine: number | null, };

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
 * The open step of the pipeline, counting from 0.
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
codeObject: string, };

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
