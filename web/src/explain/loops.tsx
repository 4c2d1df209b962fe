// A function's loops: what a turn holds, how long a model says that it takes, and what bounds it. And its graph.
import { useEffect, useMemo } from "preact/hooks";
import type { FlowView, Loop, Mix, Stall } from "../compiler/types";
import { Choice } from "../controls/buttons";
import { type Column, SortableTable } from "../controls/table";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { count, listOf, plural } from "../text/format";
import { FunctionSelect } from "../view/pane";
import { useShownCode, useWork, Waiting } from "../view/work";
import { Graph } from "./graph";
import { AssemblyLink } from "./parts";
import { ACTIVITIES, Timeline } from "./timeline";
import "./loops.css";

const STATE = definePart("loops", { label: field.text, part: field.oneOf(["loops", "graph"]) });

const MOST_STALLS = 8;

const KINDS: Record<keyof Mix, string> = {
  matrix: "matrix",
  vectorAlu: "vector ALU",
  scalarAlu: "scalar ALU",
  vectorMemory: "vector memory",
  scalarMemory: "scalar memory",
  lds: "LDS",
  waits: "waits and hints",
  branches: "branch",
  other: "other",
};

const nameOf = ({ label, line }: Loop) => label || `line ${line}`;

export function LoopsTab({ session }: SessionProps) {
  const [subject, current] = [useShownCode(session), session.shownFunction.value];
  const job = useMemo(() => (subject && current ? { subject, function: current.name } : null), [subject, current]);
  const work = useWork(session, "flow", job);
  const { part } = STATE.of(session.doc);
  if (!current) return <p class="empty">The module defines no functions.</p>;
  const flow = work.done?.input.function === current.name ? work.done.output : null;
  return (
    <div class="explained" aria-busy={work.isBusy}>
      <FunctionSelect
        session={session}
        label="Function"
        functions={session.compilation.functions.value}
        current={current}
      />
      <Choice
        label="View"
        options={[
          ["loops", "Loops"],
          ["graph", "Graph"],
        ]}
        value={part}
        onChange={(part: "loops" | "graph") => STATE.set(session.doc, { part })}
      />
      {!flow && <Waiting work={{ ...work, done: null }} />}
      {flow && part === "loops" && <Loops session={session} flow={flow} name={current.name} />}
      {flow && part === "graph" && (
        <div class="flow">
          <Graph blocks={flow.blocks} onPick={({ line }) => session.marks.pickLine("assembly", line)} />
        </div>
      )}
    </div>
  );
}

function Loops({ session, flow: { loops }, name }: SessionProps & { flow: FlowView; name: string }) {
  const { label } = STATE.of(session.doc);
  const slowest = loops.filter(({ isInnermost }) => isInnermost).toSorted((a, b) => b.turn.cycles - a.turn.cycles)[0];
  const shown = loops.find((loop) => nameOf(loop) === label) ?? slowest;
  if (!shown) {
    return (
      <p class="answer">
        <code>@{name}</code> has no loop.
      </p>
    );
  }
  const choose = (loop: Loop) => {
    STATE.set(session.doc, { label: nameOf(loop) });
    session.marks.pickLine("assembly", loop.line);
  };
  const columns: Column<Loop>[] = [
    {
      title: "Loop",
      value: (loop) => loops.indexOf(loop),
      cell: (loop) => (
        <button
          type="button"
          class="link name"
          style={{ marginLeft: `${12 * (loop.depth - 1)}px` }}
          onClick={() => choose(loop)}
        >
          {nameOf(loop)}
        </button>
      ),
    },
    { title: "Depth", isNumeric: true, value: ({ depth }) => depth },
    { title: "Instructions", isNumeric: true, value: ({ instructions }) => instructions },
    { title: "Spills", isNumeric: true, value: ({ spills }) => spills },
    { title: "Reloads", isNumeric: true, value: ({ reloads }) => reloads },
    { title: "Cycles", isNumeric: true, value: ({ turn }) => turn.cycles },
    { title: "Bound by", value: ({ turn }) => ACTIVITIES[turn.bound.activity] },
  ];
  return (
    <>
      <Turn session={session} loop={shown} />
      <h3>{plural(loops.length, "loop")}</h3>
      <SortableTable
        label="Loops"
        columns={columns}
        rows={loops}
        rowClass={(row) => (row === shown ? "current" : undefined)}
      />
      <p class="muted">
        This is a model of one wave, not a measurement: every access hits its cache, barriers cost nothing, and each
        instruction of the loop runs once. Other waves on the SIMD can fill its waits, but not a unit that is busy.
      </p>
    </>
  );
}

function Turn({ session, loop }: SessionProps & { loop: Loop }) {
  const { cycles, bound, stalls } = loop.turn;
  useEffect(() => {
    const byLine = new Map<number, number>();
    for (const { line, cycles } of stalls) byLine.set(line, (byLine.get(line) ?? 0) + cycles);
    const peak = [...byLine.values()].reduce((a, b) => Math.max(a, b), 0);
    session.marks.gauge.value = (line) => (byLine.has(line) ? { level: byLine.get(line) ?? 0, peak } : null);
    return () => void (session.marks.gauge.value = null);
  }, [loop]);
  const lines = useMemo(() => session.compilation.good.value?.report.assembly?.split("\n") ?? [], [loop]);
  const link = (line: number) => (
    <AssemblyLink session={session} line={line}>
      {line} <code>{lines[line - 1]?.trim().split(/\s/)[0]}</code>
    </AssemblyLink>
  );
  const columns: Column<Stall>[] = [
    { title: "Stall", value: ({ line }) => line, cell: ({ line }) => link(line) },
    { title: "Cycles", isNumeric: true, value: ({ cycles }) => cycles },
    { title: "Kind", value: ({ activity }) => ACTIVITIES[activity] },
    { title: "For", value: ({ cause }) => cause, cell: ({ line, cause }) => cause !== line && link(cause) },
  ];
  const mix = Object.entries(KINDS).flatMap(([key, kind]) => {
    const number = loop.mix[key as keyof Mix];
    return number > 0 ? `${count(number)} ${kind}` : [];
  });
  return (
    <>
      <p class="answer" role="status">
        A turn of{" "}
        <AssemblyLink session={session} line={loop.line}>
          {nameOf(loop)}
        </AssemblyLink>{" "}
        takes about <strong>{count(cycles)} cycles</strong>, bound by <strong>{ACTIVITIES[bound.activity]}</strong> (
        {count(bound.cycles)}
        {bound.activity === "wait" && bound.line !== null && (
          <>
            , most on <AssemblyLink session={session} line={bound.line} />
          </>
        )}
        ).
      </p>
      <p class="muted">
        {plural(loop.instructions, "instruction")}: {listOf(mix)}.
        {loop.hasCall && " The time of its calls is left out."}
      </p>
      <Timeline session={session} turn={loop.turn} />
      <h3>
        Longest stalls <span class="muted">All are marked beside the assembly, in cycles.</span>
      </h3>
      <SortableTable
        label="Longest stalls"
        columns={columns}
        rows={stalls.toSorted((a, b) => b.cycles - a.cycles).slice(0, MOST_STALLS)}
      />
    </>
  );
}
