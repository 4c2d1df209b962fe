// Moves through the steps of one wave, forward or back. The workbench runs again to each step that is asked for.

import { useEffect, useMemo } from "preact/hooks";
import * as v from "valibot";
import type { Moment, Stopped, Subject, Trace } from "../compiler/workbench-types";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { count } from "../text/format";
import { hash } from "../text/hash";
import { Progress, useWork } from "../view/work";
import { MACHINE_PARTS, MachineState } from "./machine";
import "./stepper.css";

const START: Moment = { group: 0, wave: 0, step: 0 };

/** `moved` is where the user has gone, in the launch with that hash. */
const stepperPart = (name: string) =>
  definePart(name, {
    moved: field.orNull(v.object({ launch: field.count, group: field.count, wave: field.count, step: field.count })),
    part: field.oneOf(MACHINE_PARTS),
    radix: field.oneOf(["hex", "i32", "u32", "f32"]),
    lane: field.count,
  });

const [OURS, THEIRS] = [stepperPart("run stepper"), stepperPart("check stepper")];

interface Props extends SessionProps {
  subject: Subject;
  /** The subject's assembly or disassembly. */
  text: string;
  launch: string;
  /** The stepper opens there. */
  stop: Stopped | null;
  /** The code is that of the assembly pane. */
  isOurs?: boolean;
}

export function Stepper({ session, subject, text, launch, stop, isOurs = false }: Props) {
  const state = isOurs ? OURS : THEIRS;
  const { moved, ...view } = state.of(session.doc);
  const launchHash = useMemo(() => hash(launch), [launch]);
  const wanted = (moved?.launch === launchHash ? moved : stop?.moment) ?? START;
  const move = (change: Partial<Moment>) =>
    state.set(session.doc, { moved: { ...wanted, ...change, launch: launchHash } });

  const { group, wave } = wanted;
  const traceJob = useMemo(
    () => ({ subject, launch, moment: { group, wave, step: 0 }, lane: 0 }),
    [subject, launch, group, wave],
  );
  const tracing = useWork(session, "trace", traceJob);
  const trace = tracing.done?.output;
  const isStop = stop?.moment?.group === group && stop.moment.wave === wave && stop.moment.step === wanted.step;
  // A trace has a limit, and a run may stop beyond it.
  const step = isStop ? wanted.step : Math.max(0, Math.min(wanted.step, (trace?.lines.length ?? 1) - 1));
  const stepJob = useMemo(
    () => ({ ...traceJob, moment: { group, wave, step }, lane: view.lane }),
    [traceJob, step, view.lane],
  );
  const stepping = useWork(session, "step", stepJob);
  const snapshot = stepping.done?.output;
  const line = snapshot?.calls.at(-1)?.line ?? null;

  useEffect(() => {
    if (!isOurs || line === null) return;
    session.marks.pickLine("assembly", line);
    return () => session.marks.clear();
  }, [line, subject]);

  if (!trace) return <Progress work={tracing} doing="Following the wave" />;
  const runTo = (line: number) => {
    const next = trace.lines.indexOf(line, step + 1);
    const found = next >= 0 ? next : trace.lines.indexOf(line);
    if (found >= 0) move({ step: found });
  };
  return (
    <div class="stepper">
      <Controls trace={trace} moment={{ group, wave, step }} move={move} />
      {stop && isStop && <StopMessage stop={stop} />}
      {stepping.failure && <Progress work={stepping} doing="Stepping" />}
      {snapshot && (
        <MachineState
          snapshot={snapshot}
          view={view}
          onChange={(change) => state.set(session.doc, change)}
          functions={isOurs ? session.compilation.functions.value : []}
        >
          <Excerpt text={text} line={line} onPick={runTo} />
        </MachineState>
      )}
    </div>
  );
}

function Controls({ trace, moment, move }: { trace: Trace; moment: Moment; move(change: Partial<Moment>): void }) {
  const { step } = moment;
  const last = Math.max(trace.lines.length - 1, step);
  const depth = trace.depths[step] ?? 0;
  const afterCall = trace.depths.findIndex((each, index) => index > step && each <= depth);
  const button = (label: string, to: number) => (
    <button type="button" disabled={to === step || to < 0 || to > last} onClick={() => move({ step: to })}>
      {label}
    </button>
  );
  const choice = (label: string, key: "group" | "wave", total: number) => (
    <label>
      {label}{" "}
      <input
        type="number"
        min={0}
        max={total - 1}
        value={moment[key]}
        onInput={({ currentTarget: input }) =>
          input.value !== "" && input.validity.valid && move({ [key]: input.valueAsNumber, step: 0 })
        }
      />
    </label>
  );
  return (
    <div class="row controls">
      {button("Back", step - 1)}
      {button("Step", step + 1)}
      {trace.depths.some(Boolean) && button("Step over", afterCall)}
      <input
        type="range"
        class="grow"
        aria-label="Step"
        max={last}
        value={step}
        onInput={(event) => move({ step: event.currentTarget.valueAsNumber })}
      />
      <span class="muted">
        Step {count(step)} of {count(last)}
      </span>
      {trace.groups > 1 && choice("Group", "group", trace.groups)}
      {trace.wavesPerGroup > 1 && choice("Wave", "wave", trace.wavesPerGroup)}
    </div>
  );
}

export function StopMessage({ stop, text }: { stop: Stopped; text?: string }) {
  const { message, isFault, moment, line } = stop;
  const place = moment ? ` (group ${moment.group}, wave ${moment.wave}, step ${count(moment.step)})` : "";
  return (
    <div class="finding" role="alert">
      <p class={isFault ? "error" : "warning"}>
        <Quoted text={message} />
        <span class="muted">{place}</span>
      </p>
      {text && line !== null && <Excerpt text={text} line={line} />}
    </div>
  );
}

/** Shows what lies between backticks as code. */
export function Quoted({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

const LINES_AROUND = 3;

/** The lines around one, with their numbers. */
function Excerpt({ text, line, onPick }: { text: string; line: number | null; onPick?(line: number): void }) {
  const lines = useMemo(() => text.split("\n"), [text]);
  if (line === null) return <p class="excerpt muted">The wave has left the listing.</p>;
  const first = Math.max(1, line - LINES_AROUND);
  const row = (code: string, index: number) => {
    const number = first + index;
    return (
      <li aria-current={number === line} class={number === line ? "related" : undefined}>
        {onPick ? (
          <button type="button" class="link" title="Run to this line" onClick={() => onPick(number)}>
            {number}
          </button>
        ) : (
          <span class="muted">{number}</span>
        )}
        <code>{code}</code>
      </li>
    );
  };
  return (
    <ul class="excerpt" aria-label="Listing">
      {lines.slice(first - 1, line + LINES_AROUND).map(row)}
    </ul>
  );
}
