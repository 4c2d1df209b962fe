// The Run tab: a launch on the left, and on the right what it leaves, or the stepper.
import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { download, Toggle } from "../view/controls";
import type { Tab } from "../view/details";
import { count } from "../view/format";
import type { SessionProps } from "../view/pane";
import { LaunchEditor } from "./form";
import { NumberGrid } from "./grid";
import { Progress, useOurCode, useWork } from "./job";
import { Stepper, StopMessage } from "./stepper";
import type { RunJob, RunResult, Signature } from "./types";

export const RUN_TAB: Tab = { name: "run", title: "Run", View: RunView, isWide: true };

function RunView({ session }: SessionProps) {
  const signatures = useWork(session, "signatures", useOurCode(session));
  const { launch, function: chosen } = session.view.value;
  const all = signatures.done?.output ?? [];
  const named = (name: string | undefined) => all.find(({ suggested }) => suggested.function === name);
  const signature = named(launch?.function) ?? named(chosen) ?? all[0];
  // An edit of the IR can leave the form behind.
  const fits = signature === named(launch?.function) && launch?.arguments.length === signature?.parameters.length;
  const form = (fits ? launch : null) ?? signature?.suggested;
  const subject = signatures.done?.input;
  const job = useMemo(() => (subject && form ? { subject, form } : null), [subject, form]);
  const work = useWork(session, "run", job);
  const isStepping = useSignal(false);

  if (!signatures.done) return <Progress work={signatures} doing="Loading the simulator" />;
  if (!signature || !form) return <p class="empty">The IR defines no kernel, shader or visible function to run.</p>;
  const result = work.done?.output;
  return (
    <div class="workbench">
      <LaunchEditor
        signatures={all}
        signature={signature}
        form={form}
        onChange={(launch) => session.show({ launch })}
      />
      <div class="outcome">
        <div class="row outcome-head">
          <Progress work={work} doing="Running" />
          {result && !work.isBusy && <Summary result={result} />}
          <div class="tools">
            <Toggle label="Results" isOn={!isStepping.value} onChange={() => (isStepping.value = false)} />
            <Toggle label="Step through" isOn={isStepping.value} onChange={() => (isStepping.value = true)} />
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
        {work.done && <Outcome session={session} {...work.done} signature={signature} isStepping={isStepping.value} />}
      </div>
    </div>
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
