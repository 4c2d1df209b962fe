// This compilation against a baseline: another target, another version of the IR, or both.
import { useSignal } from "@preact/signals";
import { useId } from "preact/hooks";
import type { Comparison, FunctionPair, Request } from "../compiler/types";
import { ProcessorPicker } from "../page/processor-picker";
import type { Session } from "../session";
import { Toggle } from "../view/controls";
import { plural } from "../view/format";
import { FunctionSelect, goToFunction, type SessionProps } from "../view/pane";
import { useOutcome } from "./answers";
import { Diff } from "./diff";
import { AllProcessors, Changes, firstError } from "./figures";
import { Waiting } from "./parts";

/** As the baseline's processor, it asks for the table over all of them. */
const ALL = "all";
const TYPING_PAUSE_MS = 150;
const TRIPLES = { "amdgcn-amd-amdhsa": "HSA", "amdgcn-amd-amdpal": "PAL", "amdgcn-mesa-mesa3d": "Mesa" };

const baselineOf = (session: Session): Request =>
  session.view.value.baseline ?? { ...session.request.value, source: "", triple: "", cpu: "" };

const editBaseline = (session: Session, change: Partial<Request>) =>
  session.show({ baseline: { ...baselineOf(session), ...change } });

export function CompareTab({ session }: SessionProps) {
  const baseline = session.view.value.baseline;
  const request = session.good.value?.request;
  const isSurvey = baseline?.cpu === ALL;
  const compare = (request: Request, { source, triple, cpu, mattr, optLevel }: Request) => {
    const own = { ...request, encodings: false };
    return session.compiler.run("compare", [{ ...own, source, triple, cpu, mattr, optLevel }, own], "compare");
  };
  const question = baseline && request && !isSurvey ? () => compare(request, baseline) : null;
  const loaded = useOutcome(question, [request, baseline], TYPING_PAUSE_MS);
  return (
    <div class="explained" aria-busy={loaded.isPending}>
      <Baseline session={session} />
      {!baseline && (
        <p class="empty">Choose another target as the baseline. Or pin this IR, then edit it and watch what changes.</p>
      )}
      {isSurvey && (
        <>
          <FunctionSelect
            session={session}
            label="Function"
            functions={session.functions.value}
            current={session.shownFunction.value}
          />
          <AllProcessors session={session} onPick={(cpu) => editBaseline(session, { cpu })} />
        </>
      )}
      {question && <Waiting loaded={loaded} />}
      {loaded.value && <Result session={session} comparison={loaded.value} />}
    </div>
  );
}

function Baseline({ session }: SessionProps) {
  const id = useId();
  const isEditing = useSignal(false);
  const baseline = baselineOf(session);
  const isSurvey = baseline.cpu === ALL;
  const edit = (change: Partial<Request>) => editBaseline(session, change);
  return (
    <>
      <div class="row baseline">
        <label for={id}>Baseline</label>
        <ProcessorPicker
          id={id}
          value={isSurvey ? "" : baseline.cpu || (session.target.value?.processor ?? "")}
          processors={session.catalog.value?.processors ?? []}
          onChange={(cpu) => edit({ cpu })}
        />
        {!isSurvey && (
          <>
            <select
              aria-label="Baseline's driver"
              value={baseline.triple}
              onChange={(event) => edit({ triple: event.currentTarget.value })}
            >
              <option value="">Same OS</option>
              {Object.entries(TRIPLES).map(([triple, title]) => (
                <option value={triple}>{title}</option>
              ))}
            </select>
            <input
              aria-label="Baseline's -mattr"
              placeholder="+wavefrontsize64"
              spellcheck={false}
              value={baseline.mattr}
              onInput={(event) => edit({ mattr: event.currentTarget.value })}
            />
            <select
              aria-label="Baseline's level"
              value={baseline.optLevel}
              onChange={(event) => edit({ optLevel: Number(event.currentTarget.value) })}
            >
              {[0, 1, 2, 3].map((level) => (
                <option value={level}>-O{level}</option>
              ))}
            </select>
            <button type="button" onClick={() => edit({ source: session.request.value.source })}>
              Pin this IR
            </button>
            <Toggle label="Edit its IR" isOn={isEditing.value} onChange={(isOn) => (isEditing.value = isOn)} />
          </>
        )}
        <div class="tools spaced">
          {session.view.value.baseline && (
            <button type="button" class="quiet" onClick={() => session.show({ baseline: null })}>
              Clear
            </button>
          )}
          <button type="button" aria-pressed={isSurvey} onClick={() => edit({ cpu: isSurvey ? "" : ALL })}>
            All processors
          </button>
        </div>
      </div>
      {isEditing.value && !isSurvey && (
        <textarea
          aria-label="Baseline's IR"
          rows={8}
          spellcheck={false}
          placeholder="Paste another version here. While this is empty, the baseline has the same IR."
          value={baseline.source}
          onInput={(event) => edit({ source: event.currentTarget.value })}
        />
      )}
    </>
  );
}

function Result({ session, comparison: { stats, assemblies, functions } }: SessionProps & { comparison: Comparison }) {
  const error = firstError(stats[0]);
  if (error) return <p class="error">The baseline does not compile: {error}.</p>;
  const figuresOf = (pair: FunctionPair, side: 0 | 1) => stats[side].functions[pair.functions[side] ?? -1];
  const nameOf = (pair: FunctionPair) => (figuresOf(pair, 1) ?? figuresOf(pair, 0))?.name ?? "";
  const changesIn = (pair: FunctionPair) => pair.rows.filter(({ isSame }) => !isSame).length;
  const differing = functions.filter(changesIn);
  const pair = functions.find((pair) => nameOf(pair) === session.view.value.function) ?? differing[0] ?? functions[0];
  if (!pair) return <p class="empty">Neither side defines a function.</p>;
  const [old, current] = [figuresOf(pair, 0), figuresOf(pair, 1)];
  const isPinned = Boolean(session.view.value.baseline?.source);
  const titles: [string, string] = [
    `Baseline: ${stats[0].processor}${isPinned ? ", pinned IR" : ""}`,
    `Now: ${stats[1].processor}`,
  ];
  const changes = changesIn(pair);
  return (
    <>
      {functions.length > 1 && (
        <select
          class="functions"
          aria-label="Function"
          value={nameOf(pair)}
          onChange={(event) => goToFunction(session, event.currentTarget.value)}
        >
          {functions.map((each) => (
            <option value={nameOf(each)}>
              @{nameOf(each)} {changesIn(each) === 0 && "(same)"}
            </option>
          ))}
        </select>
      )}
      <p class="answer" role="status">
        <code>@{nameOf(pair)}</code>{" "}
        {!old || !current ? (
          `is ${old ? "only" : "not"} in the baseline.`
        ) : changes > 0 ? (
          <>
            differs in <strong>{plural(changes, "line")}</strong>, register numbers aside.
          </>
        ) : (
          "is the same, register numbers aside."
        )}
        {functions.length > 1 && (
          <span class="muted">
            {" "}
            Functions that differ: {differing.length} of {functions.length}.
          </span>
        )}
      </p>
      {old && current && <Changes rows={[old, current]} titles={titles} />}
      <Diff key={nameOf(pair)} left={assemblies[0]} right={assemblies[1]} titles={titles} rows={pair.rows} />
    </>
  );
}
