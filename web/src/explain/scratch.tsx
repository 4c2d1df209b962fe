// Why each byte of a frame is there, and what would remove it.
import type { ComponentChildren } from "preact";
import type { KeptReason, Slot, SlotKind, Spill } from "../compiler/types";
import { type Column, SortableTable } from "../controls/table";
import { SLOT_KINDS } from "../results/frames";
import type { SessionProps } from "../session/session";
import { count, plural, size } from "../text/format";
import { AboutFunction, AssemblyLink, FILES, IrLink, type ViewProps } from "./parts";
import "./scratch.css";

const KEPT: Record<KeptReason, string> = {
  dynamic: "It is allocated at run time. Give it a constant size, in the entry block.",
  volatile: "An access is volatile or atomic, so it must go to memory.",
  escapes: "Its address is stored, passed, compared or chosen at run time. Inline the callee, or pass values.",
  indexed: "It is indexed at run time, and too large for registers. Unroll the loop, shrink it, or move it to LDS.",
  irregular: "An access is out of bounds, or cuts across its elements.",
};

const OTHERS: Record<Exclude<SlotKind, "spill">, string> = {
  variable: "It was not promoted to registers, as nothing is without optimisation.",
  dynamicVariable: KEPT.dynamic,
  result: "A callee's result is too large for registers.",
  savedRegister: "The calling convention says that these belong to the caller, and the function changes them.",
  incomingArgument: "The caller passes it on the stack: it is byval, or the argument registers were full.",
  outgoingArguments:
    "A callee takes arguments on the stack. They lie past this frame's end, and count in the callee's.",
  emergency: "LLVM's ABI reserves four bytes beside any variable.",
  padding: "Alignment and rounding.",
  unknown: "No instruction is seen to address it: it is padding, or a variable that is reached through a pointer.",
};

const FOREIGN_VARIABLE = "To judge by its accesses, a variable that did not become registers. Only its IR can say why.";

interface Row {
  kind: SlotKind;
  offsets: string;
  start: number;
  bytes: number;
  what: ComponentChildren;
  why: ComponentChildren;
}

export const ScratchTab = ({ session }: SessionProps) => <AboutFunction session={session} View={View} />;

/** Such as `0–15, 32–35`. */
function byteRanges(parts: { offset: number; size: number }[]) {
  const ranges: [number, number][] = [];
  for (const { offset, size } of parts) {
    const last = ranges.at(-1);
    if (last?.[1] === offset) last[1] += size;
    else ranges.push([offset, offset + size]);
  }
  return ranges.map(([start, end]) => (end > start ? `${start}–${end - 1}` : `${start}`)).join(", ");
}

function row(kind: SlotKind, parts: { offset: number; size: number }[], what: Row["what"], why: Row["why"]): Row {
  const bytes = parts.reduce((sum, part) => sum + part.size, 0);
  return { kind, offsets: byteRanges(parts), start: parts[0]?.offset ?? 0, bytes, what, why };
}

function rowsOf({ session, found }: ViewProps) {
  const link = (line: number | null, name?: string) => (
    <IrLink session={session} found={found} line={line} name={name} />
  );
  const slots = found.compiled.frame.slots;
  const [rows, isForeign]: [Row[], boolean] = [[], found.answer.report.inspected !== undefined];
  for (const slot of slots) {
    const { kind, cause } = slot;
    if (isForeign && kind === "spill")
      rows.push(row(kind, [slot], <Accesses session={session} slot={slot} />, "No register was free for a value."));
    if (kind === "spill" || kind === "savedRegister" || kind === "padding") continue;
    const why = (
      <>
        <p>{cause ? KEPT[cause.reason] : isForeign && kind === "variable" ? FOREIGN_VARIABLE : OTHERS[kind]}</p>
        {cause?.irLine && cause.irLine !== slot.irLine && link(cause.irLine)}
      </>
    );
    rows.push(
      row(
        kind,
        [slot],
        isForeign ? <Accesses session={session} slot={slot} /> : slot.irLine && link(slot.irLine, slot.name),
        why,
      ),
    );
  }
  for (const spill of found.spills.filter(({ home }) => home === "scratch")) {
    const parts = spill.offsets.map((offset) => ({ offset, size: 4 }));
    rows.push(row("spill", parts, link(spill.irLine, spill.name), <Forced session={session} spill={spill} />));
  }
  for (const kind of ["savedRegister", "padding"] as const) {
    const parts = slots.filter((slot: Slot) => slot.kind === kind);
    const names = <code class="name">{parts.map(({ name }) => name).join(" ")}</code>;
    if (parts.length > 0) rows.push(row(kind, parts, kind === "savedRegister" && names, OTHERS[kind]));
  }
  return rows.sort((a, b) => a.start - b.start);
}

const Accesses = ({ session, slot: { lines } }: SessionProps & { slot: Slot }) =>
  lines.length === 0 ? null : (
    <button
      type="button"
      class="link"
      title="Mark them in the assembly"
      onClick={() => session.marks.pick({ ir: [], assembly: lines })}
    >
      {plural(lines.length, "line")}
    </button>
  );

function Forced({ session, spill }: SessionProps & { spill: Spill }) {
  const { wanted, destroyed, available } = spill;
  return (
    <p>
      On <AssemblyLink session={session} line={spill.peakLine} />, values want {plural(wanted, FILES[spill.file])}
      {destroyed > 0
        ? `, and the call or assembly there destroys ${destroyed} of the ${available} available.`
        : `, and ${available} are available.`}
      {wanted + destroyed <= available && " Those that were free did not suit: wide operands need them in a row."}
    </p>
  );
}

const COLUMNS: Column<Row>[] = [
  {
    title: "Offsets",
    value: (row) => row.start,
    cell: (row) => (
      <span class="offsets" title={row.offsets}>
        {row.offsets}
      </span>
    ),
  },
  { title: "Size", isNumeric: true, value: (row) => row.bytes, cell: (row) => plural(row.bytes, "byte") },
  {
    title: "What",
    value: (row) => SLOT_KINDS[row.kind],
    cell: ({ kind, what }) => (
      <div class="what">
        <p>
          <span class={`swatch slot-${kind}`} /> {SLOT_KINDS[kind]}
        </p>
        {what}
      </div>
    ),
  },
  { title: "Why", value: (row) => row.kind, cell: (row) => <div class="why">{row.why}</div> },
];

function View({ session, found }: ViewProps) {
  const { frame, resources, name } = found.compiled;
  const rows = rowsOf({ session, found });
  const spilledFiles = found.pressure.filter(({ file }) => found.spills.some((spill) => spill.file === file));
  const inRegisters = found.spills.filter(({ home }) => home !== "scratch");
  const columns: Column<Spill>[] = [
    { title: "Size", isNumeric: true, value: (spill) => spill.dwords, cell: (spill) => plural(spill.dwords, "dword") },
    { title: "Kept in", value: ({ home }) => (home === "agpr" ? "AGPRs" : "VGPR lanes") },
    {
      title: "What",
      value: (spill) => spill.irLine ?? 0,
      cell: ({ irLine, name }) => (
        <div class="what">
          <IrLink session={session} found={found} line={irLine} name={name} />
        </div>
      ),
    },
    {
      title: "Why",
      value: (spill) => spill.peakLine,
      cell: (spill) => (
        <div class="why">
          <Forced session={session} spill={spill} />
        </div>
      ),
    },
  ];
  return (
    <>
      <p class="answer">
        <code>@{name}</code>{" "}
        {frame.size > 0 || frame.isDynamic ? (
          <>
            keeps <strong>{size(frame.size, frame.isDynamic)} bytes</strong> per lane in scratch.
          </>
        ) : (
          "keeps nothing in scratch itself."
        )}
      </p>
      {(resources.scratchBytes > frame.size || resources.stackIsDynamic !== frame.isDynamic) && (
        <Callees session={session} found={found} />
      )}
      {spilledFiles.map(({ file, limit, whyLimit }) => (
        <p>
          It spills because it may use only {plural(limit, FILES[file])}. {whyLimit}
        </p>
      ))}
      {rows.length > 0 && <SortableTable label="Reasons for scratch" columns={COLUMNS} rows={rows} />}
      {inRegisters.length > 0 && (
        <>
          <h3>Spills that need no scratch</h3>
          <SortableTable label="Spills that need no scratch" columns={columns} rows={inRegisters} />
        </>
      )}
    </>
  );
}

function Callees({ session, found }: ViewProps) {
  const { functions, stacks } = found.answer.report;
  const { scratchBytes, stackIsDynamic } = found.compiled.resources;
  const path =
    stacks.map(({ path }) => path).find((path) => path.some((step) => step.function === found.function)) ?? [];
  const below = path.slice(path.findIndex((step) => step.function === found.function) + 1);
  const callees = [...new Set(below.flatMap((step) => functions[step.function] ?? []))].filter(
    ({ frame }) => frame.size > 0,
  );
  return (
    <p>
      With its callees, the metadata asks for {count(scratchBytes)} bytes
      {stackIsDynamic ? ", and says that there is no bound." : "."}
      {callees.length > 0 && " The deepest path has "}
      {callees.map(({ name, frame }, index) => (
        <>
          {index > 0 && ", "}
          <button type="button" class="link name" onClick={() => session.chooseFunction(name)}>
            @{name}
          </button>{" "}
          ({count(frame.size)})
        </>
      ))}
      {callees.length > 0 && "."}
    </p>
  );
}
