// What a run did in memory: each access's bank conflicts or cache lines, and how often each line ran.
import { useEffect, useMemo } from "preact/hooks";
import type { Access, Profile, RunJob } from "../compiler/workbench-types";
import { type Column, SortableTable } from "../controls/table";
import type { SessionProps } from "../session/session";
import { count, plural } from "../text/format";
import { StopMessage } from "./stepper";
import "./memory.css";

const waste = ({ cost, leastCost }: Access) => cost - leastCost;
const columnsOf = ({ touches }: Access) => 1 + Math.max(...touches.map(([, column]) => column));

function verdictOn(access: Access) {
  if (access.isLds) return access.ways > 1 ? `${access.ways}-way bank conflict` : "no bank conflict";
  return `${plural(columnsOf(access), "cache line")} of ${access.width} bytes`;
}

export function MemoryView({ session, input, output: profile }: SessionProps & { input: RunJob; output: Profile }) {
  const { code } = input.subject;
  const text = "assembly" in code ? code.assembly : "";
  const { accesses, stop } = profile;
  const lines = useMemo(() => text.split("\n"), [text]);
  const executions = useMemo(() => new Map(profile.executions), [profile]);
  useEffect(() => {
    const peak = profile.executions.reduce((most, [, times]) => Math.max(most, times), 0);
    session.marks.gauge.value = (line) => (executions.has(line) ? { level: executions.get(line) ?? 0, peak } : null);
    return () => void (session.marks.gauge.value = null);
  }, [executions]);

  const byWaste = accesses.toSorted((a, b) => Number(b.ways > 1) - Number(a.ways > 1) || waste(b) - waste(a));
  const picked = session.marks.picked.value?.assembly ?? [];
  const shown = byWaste.find(({ line }) => picked.includes(line)) ?? byWaste[0];
  const inLds = accesses.filter(({ isLds }) => isLds);
  const conflicts = inLds.filter(({ ways }) => ways > 1);
  const mnemonic = ({ line }: Access) => lines[line - 1]?.trim().split(/\s/)[0] ?? "";
  const columns: Column<Access>[] = [
    {
      title: "Line",
      value: ({ line }) => line,
      cell: (access) => (
        <button type="button" class="link" onClick={() => session.marks.pickLine("assembly", access.line)}>
          {access.line} <code>{mnemonic(access)}</code>
        </button>
      ),
    },
    {
      title: "At worst",
      value: (access) => access.ways,
      cell: (access) => <span class={access.ways > 1 ? "verdict differ" : undefined}>{verdictOn(access)}</span>,
    },
    { title: "Executions", isNumeric: true, value: ({ line }) => executions.get(line) ?? 0 },
    { title: "Cost", isNumeric: true, value: ({ cost }) => cost },
    { title: "Least", isNumeric: true, value: ({ leastCost }) => leastCost },
  ];
  return (
    <>
      {stop && (
        <StopMessage
          stop={{
            message: `These figures end where the run stopped: ${stop}`,
            isFault: false,
            moment: null,
            line: null,
          }}
        />
      )}
      <p class="answer" role="status">
        {conflicts.length > 0 ? (
          <>
            <strong>Bank conflicts</strong> in {count(conflicts.length)} of {count(inLds.length)} LDS instructions, at
            worst {Math.max(...conflicts.map(({ ways }) => ways))}-way.
          </>
        ) : inLds.length > 0 ? (
          "No LDS instruction has a bank conflict."
        ) : (
          "The run did not touch LDS."
        )}{" "}
        <span class="muted">Beside the assembly: how often each line ran.</span>
      </p>
      {shown && (
        <div class="memory">
          <div>
            <SortableTable
              label="Accesses"
              columns={columns}
              rows={byWaste}
              rowClass={(row) => (row === shown ? "current" : undefined)}
            />
            <p class="legend muted">
              Cost is in passes through the banks for LDS, and else in cache lines, over the whole run. Least is what
              the same bytes could cost.
            </p>
          </div>
          <Picture access={shown} title={`Line ${shown.line}, ${mnemonic(shown)}: ${verdictOn(shown)}`} />
        </div>
      )}
    </>
  );
}

/** Lanes from left to right, and banks or cache lines from the top down. */
function Picture({ access, title }: { access: Access; title: string }) {
  const lanes = access.touches.some(([lane]) => lane >= 32) ? 64 : 32;
  const [rows, noun] = access.isLds ? [access.width, "bank"] : [Math.max(columnsOf(access), 8), "cache line"];
  return (
    <figure class="banks">
      <figcaption>{title}</figcaption>
      <span class="muted side">
        {noun}s 0 to {rows - 1}
      </span>
      <svg
        viewBox={`0 0 ${lanes} ${rows}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`Lanes against ${noun}s. ${title}`}
      >
        {access.touches.map(([lane, row, ways]) => (
          <rect class={ways > 1 ? "conflict" : undefined} x={lane + 0.08} y={row + 0.08} width={0.84} height={0.84}>
            <title>{`Lane ${lane}: ${noun} ${row}${ways > 1 ? `, which gives ${ways} dwords in turn` : ""}`}</title>
          </rect>
        ))}
      </svg>
      <span class="muted">lanes 0 to {lanes - 1}</span>
    </figure>
  );
}
