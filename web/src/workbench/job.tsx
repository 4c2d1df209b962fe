// Asking the workbench for something, and showing that it is at work or has failed.
import { useSignal } from "@preact/signals";
import { useEffect, useId, useMemo } from "preact/hooks";
import { subjectOf } from "../compiler/compose";
import type { Failure, Job, Jobs } from "../compiler/jobs";
import type { Session } from "../session";

export interface Work<Input, Output> {
  /** The newest answer, with what it answers. It stays while the next is worked on. */
  done: { input: Input; output: Output } | null;
  failure: Failure | null;
  isBusy: boolean;
  stop(): void;
  again(): void;
}

/** Runs the job whenever `input` is another object. Leaving the tab stops it. */
export function useWork<J extends Job>(session: Session, job: J, input: Jobs[J]["input"] | null) {
  type Result = Work<Jobs[J]["input"], Jobs[J]["output"]>;
  const channel = `${job} ${useId()}`;
  const state = useSignal<Pick<Result, "done" | "failure" | "isBusy">>({ done: null, failure: null, isBusy: false });
  const halt = () => void session.compiler.run("stop", null, channel);
  const again = async () => {
    if (input === null) {
      state.value = { done: null, failure: null, isBusy: false };
      return halt();
    }
    state.value = { ...state.peek(), failure: null, isBusy: true };
    const outcome = await session.compiler.run(job, input, channel);
    if (outcome.kind === "done") state.value = { done: { input, output: outcome.value }, failure: null, isBusy: false };
    else if (outcome.kind !== "superseded") state.value = { done: null, failure: outcome, isBusy: false };
  };
  const stop = () => {
    halt();
    state.value = { done: null, failure: { kind: "superseded", message: "" }, isBusy: false };
  };
  useEffect(() => void again(), [input]);
  useEffect(() => halt, []);
  return { ...state.value, stop, again } satisfies Result as Result;
}

/** The last code that compiled. */
export function useOurCode(session: Session) {
  const good = session.good.value;
  return useMemo(() => good && subjectOf(good.request, good.report), [good]);
}

const FAILURES: Record<Failure["kind"], (message: string) => string> = {
  refused: (message) => message,
  crashed: (message) => `The simulator crashed. This is a bug in gfxc, and the page's link repeats it: ${message}`,
  timedOut: (message) => `The simulator gave ${message}. The command line has no such limit.`,
  unavailable: (message) => `The simulator could not be loaded: ${message}.`,
  superseded: () => "Stopped.",
};

/** Nothing, once there is an answer. */
export function Progress({ work, doing }: { work: Work<unknown, unknown>; doing: string }) {
  if (work.isBusy) {
    return (
      <p class="progress">
        <span class="status busy">{doing}…</span>
        <button type="button" onClick={work.stop}>
          Stop
        </button>
      </p>
    );
  }
  if (!work.failure) return null;
  const { kind, message } = work.failure;
  return (
    <p class={kind === "superseded" ? "progress" : "progress error"} role="alert">
      <span>{FAILURES[kind](message)}</span>
      {kind !== "refused" && (
        <button type="button" onClick={work.again}>
          Start again
        </button>
      )}
    </p>
  );
}
