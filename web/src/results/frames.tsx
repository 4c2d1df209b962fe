// The functions with their resources, one function's frame slot by slot, and the worst-case stack.
import type { CompiledFunction, Frame, FunctionKind, KeptReason, Slot, SlotKind } from "../compiler/types";
import { CopyAndDownload } from "../controls/buttons";
import { type Column, nameClass, SortableTable } from "../controls/table";
import type { Session, SessionProps } from "../session/session";
import { count, size } from "../text/format";
import type { Tab } from "../view/details";
import { WorstCase } from "./stack";
import "./frames.css";

export const FRAMES_TAB: Tab = {
  name: "frames",
  title: "Stack frames",
  View: Frames,
  Tools: ({ session }) => (
    <CopyAndDownload
      what="the frames"
      file="frames.csv"
      text={() => framesAsCsv(session.compilation.functions.value)}
    />
  ),
};

const FUNCTION_KINDS: Record<FunctionKind, string> = {
  kernel: "kernel",
  ps: "pixel shader",
  vs: "vertex shader",
  gs: "geometry shader",
  es: "shader",
  hs: "hull shader",
  ls: "local shader",
  cs: "compute shader",
  callable: "function",
};

export const SLOT_KINDS: Record<SlotKind, string> = {
  variable: "variable",
  dynamicVariable: "dynamic variable",
  result: "call result",
  spill: "spill",
  savedRegister: "saved register",
  incomingArgument: "incoming argument",
  outgoingArguments: "outgoing arguments",
  emergency: "emergency slot",
  padding: "padding",
  unknown: "not seen used",
};

const KEPT_REASONS: Record<KeptReason, string> = {
  dynamic: "allocated at run time",
  volatile: "volatile or atomic access",
  escapes: "its address escapes",
  indexed: "indexed at run time",
  irregular: "irregular access",
};

function Frames({ session }: SessionProps) {
  const shown = session.shownFunction.value;
  if (!shown) return <p class="empty">The module defines no functions.</p>;
  return (
    <>
      <SortableTable
        label="Functions"
        columns={functionColumns(session)}
        rows={session.compilation.functions.value}
        rowClass={(row) => (row === shown ? "current" : undefined)}
        contentOf={({ name, kind, frame, resources }) => [name, kind, frame, resources]}
      />
      <h3>
        Frame of <code>@{shown.name}</code>{" "}
        <span class="muted">
          {size(shown.frame.size, shown.frame.isDynamic)} bytes per lane
          {shown.frame.isInferred && ", inferred from the code"}
        </span>
      </h3>
      {shown.frame.slots.length === 0 ? (
        <p class="muted">It keeps nothing on the stack.</p>
      ) : (
        <>
          <FramePicture frame={shown.frame} hasLabels />
          <SortableTable label="Slots" columns={slotColumns(session)} rows={shown.frame.slots} />
        </>
      )}
      <WorstCase session={session} />
    </>
  );
}

function functionColumns(session: Session): Column<CompiledFunction>[] {
  const hasAgprs = session.compilation.functions.value.some(({ resources }) => resources.agprs > 0);
  const counted = (title: string, key: "vgprs" | "agprs" | "sgprs" | "ldsBytes" | "waveSize") => ({
    title,
    isNumeric: true,
    value: (row: CompiledFunction) => row.resources[key],
  });
  return [
    {
      title: "Function",
      value: (row) => row.name,
      cell: ({ name }) => (
        <button
          type="button"
          class={`link ${nameClass(name)}`}
          title={name}
          onClick={() => session.chooseFunction(name)}
        >
          @{name}
        </button>
      ),
    },
    { title: "Kind", value: (row) => FUNCTION_KINDS[row.kind] },
    {
      title: "Frame",
      isNumeric: true,
      value: (row) => row.frame.size,
      cell: ({ frame }) => size(frame.size, frame.isDynamic),
    },
    { title: "Layout", value: (row) => row.frame.slots.length, cell: ({ frame }) => <FramePicture frame={frame} /> },
    counted("VGPRs", "vgprs"),
    ...(hasAgprs ? [counted("AGPRs", "agprs")] : []),
    counted("SGPRs", "sgprs"),
    { ...counted("LDS", "ldsBytes"), cell: ({ resources }) => size(resources.ldsBytes, resources.ldsIsDynamic) },
    counted("Wave", "waveSize"),
    {
      title: "Occupancy",
      isNumeric: true,
      value: (row) => row.resources.occupancy ?? 0,
      cell: ({ resources: { occupancy, maxOccupancy, ldsIsDynamic } }) =>
        occupancy === null ? "" : `${ldsIsDynamic ? "≤ " : ""}${occupancy} of ${maxOccupancy}`,
    },
  ];
}

function slotColumns(session: Session): Column<Slot>[] {
  const pick = (ir: number | null, assembly: number[]) => () => session.marks.pick({ ir: ir ? [ir] : [], assembly });
  const accesses = ({ lines, irLine }: Slot) =>
    lines.length > 0 && (
      <button type="button" class="link" title="Mark them in the assembly" onClick={pick(irLine, lines)}>
        {lines.length === 1 ? `line ${lines[0]}` : `${count(lines.length)} lines`}
      </button>
    );
  const note = ({ cause, kind, isInferred }: Slot) =>
    cause ? (
      <button type="button" class="link" title="Mark the cause in the IR" onClick={pick(cause.irLine, [])}>
        {KEPT_REASONS[cause.reason]}
      </button>
    ) : (
      [isInferred && "inferred", kind === "outgoingArguments" && "past the frame's end"].filter(Boolean).join(", ")
    );
  const names = ({ name, sharers }: Slot) => (
    <>
      <code class={nameClass(name)}>{name}</code>
      {sharers.length > 0 && (
        <details>
          <summary>shared with {count(sharers.length)} more</summary>
          {sharers.map((sharer) => (
            <div>
              <button type="button" class="link" title="Mark it in the IR" onClick={pick(sharer.irLine, [])}>
                {sharer.name || "unnamed"}
              </button>
              , {count(sharer.size)} bytes
            </div>
          ))}
        </details>
      )}
    </>
  );
  const kind = (slot: Slot) => (
    <>
      <span class={`swatch slot-${slot.kind}`} /> {SLOT_KINDS[slot.kind]}
    </>
  );
  return [
    { title: "Offset", isNumeric: true, value: (slot) => slot.offset },
    { title: "Size", isNumeric: true, value: (slot) => slot.size },
    {
      title: "Align",
      isNumeric: true,
      value: (slot) => slot.align,
      cell: (slot) => slot.kind !== "padding" && slot.align,
    },
    { title: "Kind", value: (slot) => SLOT_KINDS[slot.kind], cell: kind },
    { title: "Name", value: (slot) => slot.name, cell: names },
    { title: "Base", value: baseOf },
    { title: "Accesses", value: (slot) => slot.lines.length, cell: accesses },
    { title: "Note", value: (slot) => slot.cause?.reason ?? "", cell: note },
  ];
}

const baseOf = (slot: Slot) =>
  slot.base ?? (slot.kind === "padding" || (slot.isInferred && slot.kind !== "spill") ? "" : "absolute");

/** Slots to scale. Neighbouring spills or saves are one block, as there may be hundreds. */
function FramePicture({ frame, hasLabels = false }: { frame: Frame; hasLabels?: boolean }) {
  const blocks: { kind: SlotKind; label: string; size: number }[] = [];
  for (const { kind, name, size } of frame.slots) {
    const last = blocks.at(-1);
    if (last?.kind === kind && (kind === "spill" || kind === "savedRegister" || !hasLabels)) {
      Object.assign(last, { label: `${SLOT_KINDS[kind]}s`, size: last.size + size });
    } else blocks.push({ kind, label: name || SLOT_KINDS[kind], size });
  }
  if (blocks.length === 0) return null;
  const describe = ({ label, size }: (typeof blocks)[number]) => `${label}, ${count(size)} bytes`;
  return (
    <div class={hasLabels ? "picture large" : "picture"} role="img" aria-label={blocks.map(describe).join("; ")}>
      {blocks.map((block) => (
        <span class={`slot-${block.kind}`} style={{ flexGrow: Math.max(block.size, 1) }} title={describe(block)}>
          {hasLabels && block.label}
        </span>
      ))}
    </div>
  );
}

export function framesAsCsv(functions: CompiledFunction[]) {
  // A spreadsheet would run a cell that starts like a formula.
  const text = (value: string) => `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const rows = functions.flatMap(({ name, frame }) =>
    frame.slots.map((slot) => {
      const { offset, size, align, kind, lines } = slot;
      return [text(name), offset, size, align, SLOT_KINDS[kind], text(slot.name), baseOf(slot), lines.join(" ")].join();
    }),
  );
  return ["function,offset,size,align,kind,name,base,lines", ...rows, ""].join("\n");
}
