// The Run tab: a launch on the left, and on the right what it leaves, or the stepper.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { LaunchForm } from "../compiler/types";
import type { RunJob, RunResult, Signature } from "../compiler/workbench-types";
import { download, Toggle } from "../controls/buttons";
import type { SessionProps } from "../session/session";
import { count } from "../text/format";
import { shownEntry } from "../view/pane";
import { Progress, useShownCode, useWork } from "../view/work";
import { LaunchEditor } from "./form";
import { NumberGrid } from "./grid";
import { editsOf, formOf, RUN } from "./launch";
import { MemoryView } from "./memory";
import { Stepper, StopMessage } from "./stepper";
import "./workbench.css";

export function RunTab({ session }: SessionProps) {
  const { doc } = session;
  const signatures = useWork(session, "signatures", useShownCode(session));
  const { edits, launch, isStepping, showsMemory } = RUN.of(doc);
  const all = signatures.done?.output ?? [];
  const named = (name: string | undefined) => all.find(({ suggested }) => suggested.function === name);
  const chosen = session.chosenFunction.value?.name;
  const signature =
    chosen === undefined
      ? (named(shownEntry(session)?.name ?? session.shownFunction.value?.name) ?? all[0])
      : named(chosen);
  const own = edits.find((each) => each.function === signature?.suggested.function);
  const others = edits.filter((each) => each !== own);

  // A link of 0.1.0, or of a script, has a whole form and no edits.
  const linked = !own && signature && signature === named(launch?.function) && launch;
  const given = useMemo(() => (linked ? editsOf(signature, linked) : own), [signature, linked, own]);
  useEffect(() => void (linked && given && RUN.set(doc, { edits: [...others, given] })), [linked]);

  const form = useMemo(() => signature && formOf(signature, given), [signature, given]);
  const subject = signatures.done?.input;
  const job = useMemo(() => (subject && form ? { subject, form } : null), [subject, form]);
  const work = useWork(session, "run", job);
  const profile = useWork(session, "profile", showsMemory ? job : null);

  if (!signatures.done) return <Progress work={signatures} doing="Loading the simulator" />;
  if (!signature || !form) return <NothingToRun session={session} chosen={chosen} other={all[0]?.suggested.function} />;
  const change = (launch: LaunchForm) =>
    RUN.set(doc, { launch, edits: [...others, editsOf(signature, launch, given)] }, "adds");
  const show = (part: { isStepping?: true; showsMemory?: true }) =>
    RUN.set(doc, { isStepping: false, showsMemory: false, ...part });
  const done = work.done?.input.form.function === form.function ? work.done : null;
  const profiled = profile.done?.input.form.function === form.function ? profile.done : null;
  const result = done?.output;
  const isBusy = work.isBusy || profile.isBusy || signatures.isBusy;
  return (
    <div class="workbench">
      <LaunchEditor
        signatures={all}
        signature={signature}
        form={form}
        onChoose={(name) => session.chooseFunction(name)}
        onChange={change}
        onReset={given && (() => RUN.set(doc, { launch: null, edits: others }, "discards"))}
      />
      <div class="outcome" aria-busy={isBusy}>
        <div class="row outcome-head">
          <Progress work={work} doing="Running" />
          {!work.isBusy && <Progress work={profile} doing="Following the accesses" />}
          {result && !isBusy && <Summary result={result} />}
          <div class="tools">
            <Toggle label="Results" isOn={!isStepping && !showsMemory} onChange={() => show({})} />
            <Toggle label="Memory" isOn={showsMemory} onChange={() => show({ showsMemory: true })} />
            <Toggle label="Step through" isOn={isStepping} onChange={() => show({ isStepping: true })} />
            <button
              type="button"
              class="quiet"
              title="Download the launch, for gfxc run"
              disabled={!result}
              onClick={() => download("launch.json", `${result?.launch}\n`)}
            >
              Launch file
            </button>
          </div>
        </div>
        {job && session.compilation.input.value === "ir" && (
          <BestInput key={form.function} session={session} job={job} onFound={change} />
        )}
        {profiled && <MemoryView session={session} {...profiled} />}
        {done && !showsMemory && <Outcome session={session} {...done} signature={signature} isStepping={isStepping} />}
      </div>
    </div>
  );
}

/** Fills the form with the input that reaches the most code in a check. */
function BestInput({ session, job, onFound }: SessionProps & { job: RunJob; onFound(form: LaunchForm): void }) {
  const [asked, ask] = useState<RunJob | null>(null);
  const work = useWork(session, "bestInput", asked);
  useEffect(() => void (work.done && onFound(work.done.output)), [work.done]);
  if (work.isBusy || (work.failure && asked?.form === job.form)) return <Progress work={work} doing="Seeking" />;
  return (
    <p>
      <button type="button" class="link" onClick={() => ask({ ...job })}>
        Seek the input that reaches the most code
      </button>
    </p>
  );
}

function NothingToRun({ session, chosen, other }: SessionProps & Record<"chosen" | "other", string | undefined>) {
  if (other === undefined && session.compilation.input.value !== "ir") {
    return <p class="empty">Without its IR, only a kernel with HSA's descriptor and metadata can be started.</p>;
  }
  if (other === undefined) return <p class="empty">The IR defines no kernel, shader or visible function to run.</p>;
  return (
    <p class="empty">
      <code>@{chosen}</code> cannot be started on its own.{" "}
      <button type="button" class="link" onClick={() => session.chooseFunction(other)}>
        Run @{other}
      </button>
    </p>
  );
}

function Summary({ result: { stop, instructions, deepestStack } }: { result: RunResult }) {
  if (stop) return <span class="status failed">The run stopped</span>;
  return (
    <span class="status compiled">
      Simulated {count(instructions)} instructions, with {count(deepestStack)} bytes of stack per lane
    </span>
  );
}

interface OutcomeProps extends SessionProps {
  input: RunJob;
  output: RunResult;
  signature: Signature;
  isStepping: boolean;
}

function Outcome({ session, input: { subject, form }, output, signature, isStepping }: OutcomeProps) {
  const { stop, launch, buffers, results } = output;
  const text = "assembly" in subject.code ? subject.code.assembly : "";
  if (isStepping) return <Stepper session={session} subject={subject} text={text} launch={launch} stop={stop} isOurs />;
  if (stop) return <StopMessage stop={stop} text={text} />;
  if (buffers.length + results.length === 0) {
    return <p class="empty">It has no buffer and returns nothing. Step through it to see its registers.</p>;
  }
  return (
    <div class="grids">
      {results.length > 0 && (
        <section>
          <h4>Returned, by lane</h4>
          <NumberGrid label="Returned" cells={results} />
        </section>
      )}
      {buffers.map(({ argument, length, numbers, changed }) => {
        const name = signature.parameters[argument]?.name ?? `%${argument}`;
        const changes = changed.filter(Boolean).length;
        return (
          <section>
            <h4>
              <code>{name}</code>{" "}
              <span class="muted">
                {count(length)} × {form.arguments[argument]?.element}, {changes > 0 ? count(changes) : "none"} changed
                {numbers.length < length && ` among the first ${count(numbers.length)}`}
              </span>
            </h4>
            <NumberGrid label={name} cells={numbers} marked={changed} />
          </section>
        );
      })}
    </div>
  );
}
