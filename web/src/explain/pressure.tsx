// Live registers along the listing, and the values that are live at the peak.
import { useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { LiveValue, Pressure, RegisterFile } from "../compiler/types";
import { firstAtLeast } from "../editor/listing";
import { plural } from "../view/format";
import type { SessionProps } from "../view/pane";
import { type Column, SortableTable } from "../view/table";
import { AboutFunction, AssemblyLink, Choice, FILES, IrLink, type ViewProps } from "./parts";

/** A longer function is drawn as the maxima of so many stretches. */
const MOST_BARS = 1000;

export const PressureTab = ({ session }: SessionProps) => <AboutFunction session={session} View={View} />;

const largest = (numbers: number[]) => numbers.reduce((a, b) => Math.max(a, b), 0);

function View({ session, found }: ViewProps) {
  const chosen = useSignal<RegisterFile>("vgpr");
  const pressure = found.pressure.find(({ file }) => file === chosen.value) ?? found.pressure[0];
  const lines = useMemo(() => found.notes.map(({ line }) => line), [found]);
  const peak = useMemo(() => largest(pressure?.live ?? []), [pressure]);
  useEffect(() => {
    session.gauge.value = (line) => {
      const index = firstAtLeast(lines, line);
      const level = lines[index] === line ? pressure?.live[index] : undefined;
      return level === undefined ? null : { level, peak };
    };
    return () => {
      session.gauge.value = null;
    };
  }, [pressure]);
  if (!pressure) return null;
  const unit = FILES[pressure.file];
  const columns: Column<LiveValue>[] = [
    { title: "Count", isNumeric: true, value: (value) => value.count },
    {
      title: "Registers",
      value: (value) => pressure.liveAtPeak.indexOf(value),
      cell: ({ registers }) => (
        <code class="name" title={registers}>
          {registers}
        </code>
      ),
    },
    {
      title: "Value",
      value: (value) => value.irLine ?? 0,
      cell: ({ irLine, name }) => <IrLink session={session} found={found} line={irLine} name={name} />,
    },
  ];
  return (
    <>
      <Choice
        label="Register file"
        options={found.pressure.map(({ file }) => [file, `${FILES[file]}s`])}
        value={pressure.file}
        onChange={(file) => (chosen.value = file)}
      />
      <p class="answer">
        At most <strong>{plural(peak, unit)}</strong> {peak === 1 ? "is" : "are"} live, first on{" "}
        <AssemblyLink session={session} line={pressure.peakLine} />.
      </p>
      <p class="muted">
        It uses {found.compiled.resources[`${pressure.file}s`]} with gaps, fixed registers and callees, and may use{" "}
        {pressure.limit}. {pressure.whyLimit}
      </p>
      {lines.length > 0 && <Plot session={session} pressure={pressure} lines={lines} />}
      {peak > 0 && <SortableTable label="Live at the peak" columns={columns} rows={pressure.liveAtPeak} />}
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
  const pointed = (session.hovered.value ?? session.picked.value)?.assembly[0] ?? 0;
  const at = firstAtLeast(lines, lines[firstAtLeast(lines, pointed)] === pointed ? pointed : pressure.peakLine);
  const reading = `Line ${lines[at]}: ${live[at]} live${spilled[at] ? `, ${spilled[at]} spilled` : ""}`;
  const hover = ({ offsetX, currentTarget }: MouseEvent) => {
    const line = lines[Math.floor((offsetX / (currentTarget as HTMLElement).clientWidth) * lines.length)] ?? 0;
    session.hovered.value = session.relate("assembly", [line, line]);
  };
  const pick = (index: number) => {
    session.hovered.value = null;
    session.pickLine("assembly", lines[index] ?? 0);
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
          onMouseLeave={() => (session.hovered.value = null)}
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
