// Asks the compiler to explain a function, while a view needs that and no sooner.
import { useMemo } from "preact/hooks";
import type { CompiledFunction, Explanation, Request } from "../compiler/types";
import type { Subject } from "../compiler/workbench-types";
import type { Answer } from "../session/compilation";
import type { Session } from "../session/session";
import { useWork } from "../view/work";

/** An explanation, with the compilation that its lines refer to. */
export interface Explained extends Explanation {
  answer: Answer;
  compiled: CompiledFunction;
  irLines: string[];
}

type Question = Request | Subject;

/** All views ask with the same object, and so share the answer. */
const questions = new WeakMap<CompiledFunction, Map<boolean, Question>>();
const subjects = new WeakMap<Question, Pick<Explained, "answer" | "compiled">>();

function questionAbout(answer: Answer, compiled: CompiledFunction, explainPasses: boolean) {
  const known = questions.get(compiled) ?? new Map<boolean, Question>();
  const asked = { encodings: false, explain: compiled.name, explainPasses, omitsMetadata: true };
  const { inspected } = answer.report;
  const fresh = inspected
    ? { ...inspected, request: { ...inspected.request, ...asked } }
    : { ...answer.request, ...asked };
  const question = known.get(explainPasses) ?? fresh;
  questions.set(compiled, known.set(explainPasses, question));
  subjects.set(question, { answer, compiled });
  return question;
}

export function useExplanation(
  session: Session,
  compiled: CompiledFunction | undefined,
  needsPasses = false,
  pause = 0,
) {
  const answer = session.compilation.good.value;
  const work = useWork(
    session,
    answer?.report.inspected ? "explainCode" : "explain",
    answer && compiled ? questionAbout(answer, compiled, needsPasses) : null,
    pause,
  );
  const found = useMemo((): Explained | null => {
    const subject = work.done && subjects.get(work.done.input);
    if (!work.done || !subject) return null;
    return { ...work.done.output, ...subject, irLines: subject.answer.asked.source.split(/\r\n?|\n/) };
  }, [work.done]);
  // While the next is on its way, the last one may stand in for its own function only.
  return { work, found: found?.compiled.name === compiled?.name ? found : null };
}
