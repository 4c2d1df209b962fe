// The registers that values want along the listing, and the values that are live at one line.
import { useEffect, useMemo } from "preact/hooks";
import type { Pressure } from "../compiler/types";
import { Choice } from "../controls/buttons";
import { type Column, SortableTable } from "../controls/table";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { plural } from "../text/format";
import { firstAtLeast } from "../text/sorted";
import { type Live, liveAt } from "./live";
import { AboutFunction, AssemblyLink, FILES, IrLink, type ViewProps } from "./parts";
import "./plot.css";
import "./pressure.css";

const STATE = definePart("pressure", { file: field.oneOf(["vgpr", "agpr", "sgpr"]) });

/** A longer function is drawn as the maxima of so many stretches. */
const MOST_BARS = 1000;

export const PressureTab = ({ session }: SessionProps) => <AboutFunction session={session} View={View} />;

const largest = (numbers: number[]) => numbers.reduce((a, b) => Math.max(a, b), 0);

const wantedAt = ({ live, spilled }: Pressure, index: number) => (live[index] ?? 0) + (spilled[index] ?? 0);

/** The index, among the function's `lines`, of the first of the `marked` ones at which the most is wanted. */
function fullestOf(pressure: Pressure, lines: number[], marked: number[] = []) {
  let fullest: number | undefined;
  for (const line of marked) {
    const index = firstAtLeast(lines, line);
    if (lines[index] !== line) continue;
    if (fullest === undefined || wantedAt(pressure, index) > wantedAt(pressure, fullest)) fullest = index;
  }
  return fullest;
}

function View({ session, found }: ViewProps) {
  const { file } = STATE.of(session.doc);
  const pressure = found.pressure.find((each) => each.file === file) ?? found.pressure[0];
  const lines = useMemo(() => found.notes.map(({ line }) => line), [found]);
  useEffect(() => {
    if (!pressure) return;
    session.marks.gauge.value = (line) => {
      const index = fullestOf(pressure, lines, [line]);
      if (index === undefined) return null;
      return { level: wantedAt(pressure, index), peak: pressure.mostWanted };
    };
    return () => {
      session.marks.gauge.value = null;
    };
  }, [pressure]);
  if (!pressure) return null;
  const { mostWanted, mostWantedLine } = pressure;
  const spills = pressure.spilled.some(Boolean);
  return (
    <>
      <Choice
        label="Register file"
        options={found.pressure.map(({ file }) => [file, `${FILES[file]}s`])}
        value={pressure.file}
        onChange={(file) => STATE.set(session.doc, { file })}
      />
      <p class="answer">
        At most <strong>{plural(mostWanted, FILES[pressure.file])}</strong> {mostWanted === 1 ? "is" : "are"}{" "}
        {spills ? "wanted" : "live"}, first on <AssemblyLink session={session} line={mostWantedLine} />.
        {spills && ` At most ${largest(pressure.live)} are in registers, and the rest is spilled.`}
      </p>
      <p class="muted">
        It uses {found.compiled.resources[`${pressure.file}s`]} with gaps, fixed registers and callees, and may use{" "}
        {pressure.limit}. {pressure.whyLimit}
      </p>
      {lines.length > 0 && <Plot session={session} pressure={pressure} lines={lines} />}
      {mostWanted > 0 && <LiveValues session={session} found={found} pressure={pressure} lines={lines} />}
    </>
  );
}

/** At the line that the user has picked, or else at the peak. */
function LiveValues({ session, found, pressure, lines }: ViewProps & { pressure: Pressure; lines: number[] }) {
  const peak = firstAtLeast(lines, pressure.mostWantedLine);
  const picked = session.marks.picked.value;
  const index = fullestOf(pressure, lines, picked?.assembly) ?? peak;
  const rows = useMemo(() => liveAt(pressure, index), [pressure, index]);
  const columns: Column<Live>[] = [
    { title: "Count", isNumeric: true, value: ({ registers, spilled }) => registers.length + spilled },
    {
      title: "Registers",
      value: (value) => rows.indexOf(value),
      cell: ({ spelling }) => (
        <code class="name" title={spelling}>
          {spelling}
        </code>
      ),
    },
    ...(rows.some(({ spilled }) => spilled > 0)
      ? [
          {
            title: "Spilled",
            isNumeric: true,
            value: (row: Live) => row.spilled,
            cell: (row: Live) => row.spilled || "",
          },
        ]
      : []),
    {
      title: "Value",
      value: (value) => value.irLine ?? 0,
      cell: ({ irLine, name }) => {
        // The list stays at its line while the value's own is marked.
        const mark = () => session.marks.pick({ ir: irLine ? [irLine] : [], assembly: [lines[index] ?? 0] });
        return <IrLink session={session} found={found} line={irLine} name={name} onClick={mark} />;
      },
    },
  ];
  const label = index === peak ? "Live at the peak" : `Live on line ${lines[index]}`;
  return (
    <>
      <h3>
        {label} {!picked && <span class="muted">Pick a line, here or in the assembly, to see what is live there.</span>}
      </h3>
      <SortableTable label={label} columns={columns} rows={rows} />
    </>
  );
}

/** The outline of bars that stand on y = 0, each as high as the largest of its stretch. */
function outline(levels: number[]) {
  const stride = Math.ceil(levels.length / MOST_BARS);
  let path = "M0 0";
  for (let start = 0; start < levels.length; start += stride)
    path += `V${-largest(levels.slice(start, start + stride))}H${Math.min(start + stride, levels.length)}`;
  return `${path}V0`;
}

function Plot({ session, pressure, lines }: SessionProps & { pressure: Pressure; lines: number[] }) {
  const { live, spilled, limit } = pressure;
  const drawn = useMemo(() => {
    const wanted = live.map((level, index) => level + (spilled[index] ?? 0));
    const most = Math.max(largest(wanted), 1);
    // A limit that is far away would flatten the plot.
    const top = limit <= 2 * most ? Math.max(most, limit) : most;
    return { top, live: outline(live), wanted: largest(spilled) > 0 ? outline(wanted) : null };
  }, [pressure]);
  const pointed = (session.marks.hovered.value ?? session.marks.picked.value)?.assembly;
  const at = fullestOf(pressure, lines, pointed) ?? firstAtLeast(lines, pressure.mostWantedLine);
  const reading = `Line ${lines[at]}: ${live[at]} live${spilled[at] ? `, ${spilled[at]} spilled` : ""}`;
  const hover = ({ offsetX, currentTarget }: MouseEvent) => {
    const line = lines[Math.floor((offsetX / (currentTarget as HTMLElement).clientWidth) * lines.length)] ?? 0;
    session.marks.hovered.value = session.marks.relate("assembly", [line, line]);
  };
  const pick = (index: number) => {
    session.marks.hovered.value = null;
    session.marks.pickLine("assembly", lines[index] ?? 0);
  };
  return (
    <figure class="pressure">
      <span class="axis">
        <span>{drawn.top}</span>
        <span>0</span>
      </span>
      <div>
        <svg
          class="plot"
          viewBox={`0 ${-drawn.top} ${lines.length} ${drawn.top}`}
          preserveAspectRatio="none"
          aria-hidden="true"
        >
          {drawn.wanted && <path class="spilled" d={drawn.wanted} />}
          <path class="area" d={drawn.live} />
          <path class="line" d={drawn.live} />
          {limit <= drawn.top && <path class="ceiling" d={`M0 ${-limit}H${lines.length}`} />}
          <path class="cursor" d={`M${at + 0.5} 0V${-drawn.top}`} />
        </svg>
        <input
          type="range"
          aria-label="Instruction"
          aria-valuetext={reading}
          min={0}
          max={lines.length - 1}
          value={at}
          onInput={(event) => pick(event.currentTarget.valueAsNumber)}
          onMouseMove={hover}
          onMouseLeave={() => (session.marks.hovered.value = null)}
        />
      </div>
      <figcaption>
        <span class="grow">{reading}</span>
        <span>
          <span class="swatch slot-variable" /> live
        </span>
        {drawn.wanted && (
          <span>
            <span class="swatch slot-spill" /> spilled
          </span>
        )}
        {limit <= drawn.top && <span>- - limit of {limit}</span>}
      </figcaption>
    </figure>
  );
}
