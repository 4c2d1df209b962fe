// One turn of a loop from left to right, with a row for each unit and each kind of waiting.
import type { Activity, Span, Turn } from "../compiler/types";
import type { SessionProps } from "../session/session";
import { count } from "../text/format";

/** In the order of the rows. */
export const ACTIVITIES: Record<Activity, string> = {
  vectorMemory: "vector memory",
  scalarMemory: "scalar memory",
  lds: "LDS",
  export: "exports",
  matrix: "the matrix unit",
  vectorAlu: "the vector ALU",
  transcendental: "the transcendental unit",
  scalarAlu: "the scalar ALU",
  barrier: "barriers",
  wait: "waits",
  dependency: "dependencies",
  branch: "its branch",
};

const MEMORY: Activity[] = ["vectorMemory", "scalarMemory", "lds", "export"];
const STALLS: Activity[] = ["wait", "dependency", "branch"];
/** More would be too narrow to see, so a row's later spans join those that they touch. */
const MOST_SPANS = 600;

function thin(spans: Span[], cycles: number) {
  const kept: Span[] = [];
  for (const span of spans) {
    const last = kept.at(-1);
    if (last && spans.length > MOST_SPANS && span.start - last.start < cycles / MOST_SPANS)
      last.end = Math.max(last.end, span.end);
    else kept.push({ ...span });
  }
  return kept;
}

export function Timeline({ session, turn: { cycles, shares, timeline } }: SessionProps & { turn: Turn }) {
  const row = ([activity, title]: [Activity, string]) => {
    const spans = thin(
      timeline.filter((span) => span.activity === activity),
      cycles,
    );
    if (spans.length === 0) return null;
    const look = MEMORY.includes(activity)
      ? "access"
      : STALLS.includes(activity)
        ? "stall"
        : activity === "barrier"
          ? "barrier"
          : "work";
    const [name, share] = [
      title.replace(/^(the|its) /, ""),
      shares.find((share) => share.activity === activity)?.cycles,
    ];
    // An access that outlasts the turn goes on at the start of the next.
    const bar = ({ line, start, end }: Span) => (
      // biome-ignore lint/a11y/noStaticElementInteractions: the table of stalls and the assembly reach these lines by keyboard.
      <g onClick={() => session.marks.pickLine("assembly", line)}>
        <title>{`Line ${line}: cycles ${count(start)} to ${count(end)}`}</title>
        <rect x={start} width={end - start} height={1} />
        {end > cycles && <rect width={end - cycles} height={1} />}
        {(look === "access" || look === "barrier") && <path d={`M${start} 0v1`} />}
      </g>
    );
    return (
      <>
        <span>{name}</span>
        <svg
          class={look}
          viewBox={`0 0 ${cycles} 1`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`Timeline of ${name}`}
        >
          {spans.map(bar)}
        </svg>
        <span class="number muted">{look !== "access" && share !== undefined && count(share)}</span>
      </>
    );
  };
  return <figure class="timeline">{(Object.entries(ACTIVITIES) as [Activity, string][]).map(row)}</figure>;
}
