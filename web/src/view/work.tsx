// How a view asks a worker for something, and shows that it is at work or has failed.
import { type ReadonlySignal, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { subjectOf } from "../compiler/compose";
import { type Failure, type Job, type Jobs, moduleOf } from "../compiler/jobs";
import type { Evidence, Session } from "../session/session";
import "./work.css";

export interface Work<Input, Output> {
  /** The newest answer, with what it answers. It stays while the next is worked on, so that typing blanks no view. */
  done: { input: Input; output: Output } | null;
  failure: Failure | null;
  isBusy: boolean;
  /** How far it has come, if it says. */
  progress: ReadonlySignal<string>;
  worker: string;
  stop(): void;
  again(): void;
}

/** By input and job. A view that comes back with the same input need not ask again. */
const answers = new WeakMap<object, Partial<Record<Job, unknown>>>();

/** Runs the job whenever `input` is another object, after `pause` milliseconds. Leaving the view withdraws it. */
export function useWork<J extends Job>(session: Session, job: J, input: (Jobs[J]["input"] & object) | null, pause = 0) {
  type Result = Work<Jobs[J]["input"], Jobs[J]["output"]>;
  const channel = useMemo(() => session.channel(), []);
  const last = useSignal<Pick<Result, "done" | "failure"> & { input: unknown }>({
    input: null,
    done: null,
    failure: null,
  });
  const progress = useSignal("");
  const ask = async () => {
    const tell = (words: string) => void (progress.value = words);
    tell("");
    const known = input && (answers.get(input)?.[job] as Jobs[J]["output"] | undefined);
    const outcome = known ? { kind: "done" as const, value: known } : input && (await channel.ask(job, input, tell));
    if (!input) last.value = { input, done: null, failure: null };
    else if (outcome?.kind === "done") {
      answers.set(input, { ...answers.get(input), [job]: outcome.value });
      last.value = { input, done: { input, output: outcome.value }, failure: null };
    } else if (outcome) last.value = { input, done: null, failure: outcome };
  };
  useEffect(() => {
    const timer = setTimeout(ask, pause);
    return () => {
      clearTimeout(timer);
      channel.withdraw();
    };
  }, [input]);
  const isBusy = input !== null && last.value.input !== input;
  return {
    done: input && last.value.done,
    failure: input && !isBusy ? last.value.failure : null,
    isBusy,
    progress,
    worker: moduleOf(job) === "workbench" ? "simulator" : moduleOf(job),
    stop() {
      channel.withdraw(true);
      last.value = { input, done: null, failure: { kind: "superseded", message: "" } };
    },
    again() {
      last.value = { input: null, done: null, failure: null };
      ask();
    },
  } satisfies Result as Result;
}

/** That of the assembly pane. */
export function useShownCode(session: Session) {
  const good = session.compilation.good.value;
  return useMemo(() => good && subjectOf(good.request, good.report), [good]);
}

/** Adds to the bug report for as long as the view is shown. */
export function useEvidence(session: Session, make: () => Evidence[], inputs: unknown[]) {
  useEffect(() => {
    session.evidence.value = make();
    return () => void (session.evidence.value = []);
  }, inputs);
}

const FAILURES: Record<Failure["kind"], (worker: string, message: string) => string> = {
  refused: (_, message) => message,
  crashed: (worker, message) =>
    `The ${worker} crashed. This is a bug in gfxc, and the page's link repeats it: ${message}`,
  timedOut: (worker, message) => `The ${worker} gave ${message}. The command line has no such limit.`,
  unavailable: (worker, message) => `The ${worker} could not be loaded: ${message}.`,
  superseded: () => "Stopped.",
};

/** Nothing, once there is an answer. */
export function Progress({ work, doing }: { work: Work<unknown, unknown>; doing: string }) {
  if (!work.isBusy) return <Failed work={work} />;
  return (
    <p class="progress">
      <span class="status busy">{doing}…</span>
      <button type="button" onClick={work.stop}>
        Stop
      </button>
      <span class="muted">{work.progress}</span>
    </p>
  );
}

/** For work that is mostly over at once: a word only while there is nothing else to show. */
export function Waiting({ work }: { work: Work<unknown, unknown> }) {
  return work.isBusy && !work.done ? <p class="empty">Working it out…</p> : <Failed work={work} />;
}

export function Failed({ work }: { work: Work<unknown, unknown> }) {
  if (!work.failure) return null;
  const { kind, message } = work.failure;
  return (
    <p class={kind === "superseded" ? "progress" : "progress error"} role="alert">
      <span>{FAILURES[kind](work.worker, message)}</span>
      {kind !== "refused" && (
        <button type="button" onClick={work.again}>
          Start again
        </button>
      )}
    </p>
  );
}
