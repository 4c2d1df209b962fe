// This compilation against a baseline: another target, another version of the IR, or both.
import { useMemo } from "preact/hooks";
import type { Jobs } from "../compiler/jobs";
import type { Comparison, FunctionPair, Request } from "../compiler/types";
import { Toggle } from "../controls/buttons";
import { assumptionsOf, NO_ASSUMPTIONS } from "../session/assumptions";
import { TYPING_PAUSE_MS } from "../session/compilation";
import type { SessionProps } from "../session/session";
import { settleWaveSize } from "../session/wave-size";
import { listOf, plural } from "../text/format";
import { FunctionSelect } from "../view/pane";
import { useWork, Waiting } from "../view/work";
import { ALL, Baseline, COMPARE, editBaseline } from "./baseline";
import { Diff } from "./diff";
import { AllProcessors, Changes, firstError } from "./figures";

type Question = Jobs["compare"]["input"];

function questionOf(asked: Request, { source, triple, cpu, mattr, optLevel }: Request, isExact: boolean): Question {
  const own = { ...asked, encodings: false };
  const other = {
    ...own,
    source: source || own.source,
    triple: triple || own.triple,
    cpu: cpu || own.cpu,
    mattr,
    optLevel,
  };
  return [settleWaveSize(other), settleWaveSize(own), isExact];
}

export function CompareTab({ session }: SessionProps) {
  const { baseline, isExact } = COMPARE.of(session.doc);
  const asked = session.compilation.good.value?.asked;
  const isSurvey = baseline?.cpu === ALL;
  const question = useMemo(
    () => (baseline && asked && !isSurvey ? questionOf(asked, baseline, isExact) : null),
    [asked, baseline, isExact],
  );
  const work = useWork(
    session,
    session.compilation.input.value === "ir" ? "compare" : "compareCode",
    question,
    TYPING_PAUSE_MS,
  );
  const error = work.done ? firstError(work.done.output.stats[0]) : undefined;
  return (
    <div class="explained" aria-busy={work.isBusy}>
      <Baseline session={session} faultyLine={error?.location?.start.line} />
      {baseline ? (
        <Assumed session={session} />
      ) : (
        <p class="empty">Choose another target as the baseline. Or pin this IR, then edit it and watch what changes.</p>
      )}
      {isSurvey && (
        <>
          <FunctionSelect
            session={session}
            label="Function"
            functions={session.compilation.functions.value}
            current={session.shownFunction.value}
          />
          <AllProcessors session={session} onPick={(cpu) => editBaseline(session, { cpu })} />
        </>
      )}
      <Waiting work={work} />
      {error && (
        <p class="error" role="alert">
          The baseline does not compile: {error.location && `line ${error.location.start.line}: `}
          {error.message}. <span class="muted">{error.help}</span>
        </p>
      )}
      {work.done && !error && <Result session={session} comparison={work.done.output} isExact={work.done.input[2]} />}
    </div>
  );
}

/** What other tabs were told counts here too. */
function Assumed({ session }: SessionProps) {
  const assumed = assumptionsOf(session.doc.request.value);
  const isLdsUnknown =
    session.shownFunction.value?.resources.ldsIsDynamic && !session.doc.request.value.dynamicLdsBytes;
  return (
    <>
      {assumed.length > 0 && (
        <p class="warning">
          These figures assume {listOf(assumed)}.{" "}
          <button type="button" class="link" onClick={() => session.doc.edit(NO_ASSUMPTIONS)}>
            Assume nothing
          </button>
        </p>
      )}
      {isLdsUnknown && (
        <p class="warning">LDS and occupancy leave out the LDS that a launch adds. Give its size under Occupancy.</p>
      )}
    </>
  );
}

function Result({ session, comparison, isExact }: SessionProps & { comparison: Comparison; isExact: boolean }) {
  const { stats, assemblies, functions } = comparison;
  const state = COMPARE.of(session.doc);
  const figuresOf = (pair: FunctionPair, side: 0 | 1) => stats[side].functions[pair.functions[side] ?? -1];
  const nameOf = (pair: FunctionPair) => (figuresOf(pair, 1) ?? figuresOf(pair, 0))?.name ?? "";
  const changesIn = (pair: FunctionPair) => pair.rows.filter(({ isSame }) => !isSame).length;
  const differing = functions.filter(changesIn);
  const chosen = functions.find((pair) => nameOf(pair) === session.doc.view.value.function);
  const pair = chosen ?? differing[0] ?? functions.find((pair) => nameOf(pair) === session.shownFunction.value?.name);
  if (!pair) return <p class="empty">Neither side defines a function.</p>;
  const [old, current] = [figuresOf(pair, 0), figuresOf(pair, 1)];
  const titles: [string, string] = [
    `Baseline: ${stats[0].processor}${state.baseline?.source ? ", pinned IR" : ""}`,
    `Now: ${stats[1].processor}`,
  ];
  const [changes, flows] = [changesIn(pair), pair.rows.filter(({ differsInFlow }) => differsInFlow).length];
  const manner = isExact ? "" : ", register numbers aside";
  return (
    <>
      {functions.length > 1 && (
        <select
          class="functions"
          aria-label="Function"
          value={nameOf(pair)}
          onChange={(event) => session.chooseFunction(event.currentTarget.value)}
        >
          {functions.map((each) => (
            <option value={nameOf(each)}>
              @{nameOf(each)} {changesIn(each) === 0 && "(same)"}
            </option>
          ))}
        </select>
      )}
      <div class="choice">
        <Toggle label="Exact diff" isOn={state.isExact} onChange={(isExact) => COMPARE.set(session.doc, { isExact })} />
      </div>
      <p class="answer" role="status">
        <code>@{nameOf(pair)}</code>{" "}
        {!old || !current ? (
          `is ${old ? "only" : "not"} in the baseline.`
        ) : changes > 0 ? (
          <>
            differs in <strong>{plural(changes, "line")}</strong>
            {manner}.{flows > 0 && ` In ${flows}, the same instruction works on other values.`}
          </>
        ) : (
          `is ${isExact ? "exactly " : ""}the same${manner}.`
        )}
        {functions.length > 1 && (
          <span class="muted">
            {" "}
            Functions that differ: {differing.length} of {functions.length}.
          </span>
        )}
      </p>
      {old && current && <Changes rows={[old, current]} titles={titles} />}
      <Diff
        key={nameOf(pair)}
        left={assemblies[0]}
        right={assemblies[1]}
        titles={titles}
        rows={pair.rows}
        isExact={isExact}
      />
    </>
  );
}
