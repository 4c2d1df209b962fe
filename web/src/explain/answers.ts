// Asks the compiler for what a view needs, while that view is shown and no sooner.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Outcome } from "../compiler/jobs";
import type { CompiledFunction, Explanation } from "../compiler/types";
import type { Answer, Session } from "../session";

export interface Loaded<T> {
  /** The last answer. It stays while the next is on its way, so that typing does not blank the view. */
  value: T | null;
  isPending: boolean;
  failure: string | null;
}

/** Asks again whenever one of `inputs` changes. With no question, it forgets the last answer. */
export function useOutcome<T>(ask: (() => Promise<Outcome<T>>) | null, inputs: unknown[], delay = 0): Loaded<T> {
  const last = useSignal<{ inputs: unknown[]; outcome: Outcome<T> } | null>(null);
  useEffect(() => {
    let isWanted = true;
    const load = async () => {
      const outcome = await ask?.();
      // Another view may have shared the job, and moved on.
      if (isWanted && outcome?.kind === "superseded") load();
      else if (isWanted) last.value = outcome ? { inputs, outcome } : null;
    };
    const timer = setTimeout(load, delay);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, inputs);
  const outcome = ask ? last.value?.outcome : undefined;
  return {
    value: outcome?.kind === "done" ? outcome.value : null,
    isPending: ask !== null && inputs.some((input, index) => input !== last.value?.inputs[index]),
    failure: outcome && outcome.kind !== "done" ? outcome.message : null,
  };
}

/** An explanation, with the compilation that its lines refer to. */
export interface Explained extends Explanation {
  answer: Answer;
  compiled: CompiledFunction;
  irLines: string[];
}

const asked = new WeakMap<Answer, Map<string, Promise<Outcome<Explained>>>>();

function explain(session: Session, answer: Answer, compiled: CompiledFunction, channel: string) {
  const explainPasses = channel === "passes";
  const key = `${explainPasses} ${compiled.name}`;
  const known = asked.get(answer) ?? new Map<string, Promise<Outcome<Explained>>>();
  const ask = async (): Promise<Outcome<Explained>> => {
    const request = { ...answer.request, encodings: false, explain: compiled.name, explainPasses, omitsMetadata: true };
    const outcome = await session.compiler.run("explain", request, channel);
    if (outcome.kind === "superseded") known.delete(key);
    if (outcome.kind !== "done") return outcome;
    return { kind: "done", value: { ...outcome.value, answer, compiled, irLines: request.source.split(/\r\n?|\n/) } };
  };
  const promise = known.get(key) ?? ask();
  asked.set(answer, known.set(key, promise));
  return promise;
}

/** The pointer crosses many lines on its way to the one that is meant. */
const POINTER_PAUSE_MS = 60;

export function useExplanation(
  session: Session,
  compiled: CompiledFunction | undefined,
  user: "tab" | "passes" | "notes" = "tab",
) {
  const answer = session.good.value;
  const ask = answer && compiled ? () => explain(session, answer, compiled, user) : null;
  return useOutcome(ask, [answer, compiled], user === "notes" ? POINTER_PAUSE_MS : 0);
}
