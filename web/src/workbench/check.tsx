// The Check tab: is another compiler's code for this IR a miscompile, and how does it differ from ours?
import { useMemo } from "preact/hooks";
import type { Breach, Code, Examination, Examined, ExamineJob, Figures, Subject } from "../compiler/workbench-types";
import { download, OpenButton, Toggle } from "../controls/buttons";
import { NumberedText } from "../controls/numbered-text";
import { type Column, SortableTable } from "../controls/table";
import { Diff } from "../explain/diff";
import { llcCommand } from "../session/command";
import type { Session, SessionProps } from "../session/session";
import { count, plural } from "../text/format";
import type { Tab } from "../view/details";
import { Progress, useEvidence, useOurCode, useWork } from "../view/work";
import { evidenceOf } from "./evidence";
import { formOf, RUN } from "./launch";
import { CHECK, openMachineCode, replaceTheirCode } from "./open";
import { Quoted, Stepper, StopMessage } from "./stepper";
import "./check.css";
import "./workbench.css";

export const CHECK_TAB: Tab = { name: CHECK.name, title: "Check", View: CheckView, isWide: true };

const PARTS = ["Verdicts", "Diff", "Metadata"] as const;
const SHOWN_BREACHES = 20;

function CheckView({ session }: SessionProps) {
  const ours = useOurCode(session);
  const { listing, codeObject, part, usesLaunch } = CHECK.of(session.doc);
  const form = useLaunchOfRun(session, usesLaunch ? ours : null);
  const job = useMemo(() => {
    const theirs: Code = codeObject ? { object: codeObject } : { assembly: listing };
    return ours && (codeObject || listing.trim()) ? { ours, theirs, form } : null;
  }, [ours, listing, codeObject, form]);
  const work = useWork(session, "examine", job);
  const found = work.done?.output;
  const current = work.isBusy ? undefined : found;
  useEvidence(session, () => evidenceOf(listing, current, work.failure), [listing, current, work.failure]);
  return (
    <div class="workbench">
      <TheirCode session={session} disassembly={found?.text ?? ""} current={current} fault={work.failure?.message} />
      <div class="outcome" aria-busy={work.isBusy}>
        {job ? (
          <div class="row outcome-head">
            <Progress work={work} doing="Checking" />
            {found && !work.isBusy && <Summary found={found} />}
            <div class="tools">
              <Toggle
                label="Use Run's launch"
                isOn={usesLaunch}
                onChange={(usesLaunch) => CHECK.set(session.doc, { usesLaunch })}
              />
              {PARTS.map((name) => (
                <Toggle label={name} isOn={part === name} onChange={() => CHECK.set(session.doc, { part: name })} />
              ))}
            </div>
          </div>
        ) : (
          <Introduction session={session} />
        )}
        {work.done && part === "Verdicts" && <Verdicts session={session} {...work.done} />}
        {work.done && part === "Diff" && <Difference session={session} {...work.done} />}
        {found && part === "Metadata" && <pre class="raw">{found.metadata || "It has none."}</pre>}
      </div>
    </div>
  );
}

/** The Run tab's form, for the function that was last edited there or else the first. */
function useLaunchOfRun(session: Session, ours: Subject | null) {
  const all = useWork(session, "signatures", ours).done?.output;
  const { edits, launch } = RUN.of(session.doc);
  const signature = all?.find(({ suggested }) => suggested.function === launch?.function) ?? all?.[0];
  const own = edits.find((each) => each.function === signature?.suggested.function);
  return useMemo(() => (signature ? formOf(signature, own) : null), [signature, own]);
}

function Introduction({ session }: SessionProps) {
  return (
    <div class="introduction">
      <h3>Is this a miscompile?</h3>
      <p>
        Give it what another compiler made of the IR above. Each function runs in a strict simulator and in an
        interpreter of the IR, on the same invented inputs, and the first difference is shown.
      </p>
      <p class="muted">
        For LLVM's assembly: <code>{llcCommand(session.doc.request.value, session.compilation.target.value)}</code>
      </p>
    </div>
  );
}

interface TheirCodeProps extends SessionProps {
  disassembly: string;
  current: Examination | undefined;
  fault: string | undefined;
}

function TheirCode({ session, disassembly, current, fault }: TheirCodeProps) {
  const missed = useMemo(
    () =>
      new Set(
        current?.functions.flatMap(({ finding, coverage }) => (finding.verdict === "differ" ? [] : coverage.missed)),
      ),
    [current],
  );
  const { listing, codeObject } = CHECK.of(session.doc);
  const use = (listing: string) => replaceTheirCode(session, listing);
  return (
    <div class="theirs">
      <div class="row outcome-head">
        <h3>{codeObject ? "Their code object, disassembled" : "Their assembly"}</h3>
        <div class="tools">
          <OpenButton label="Open theirs" look="quiet" onFile={(file) => openMachineCode(session, file, true)} />
          <button
            type="button"
            class="quiet"
            onClick={() => use(session.compilation.good.value?.report.assembly ?? "")}
          >
            Start from gfxc's
          </button>
          <button type="button" class="quiet" disabled={!listing && !codeObject} onClick={() => use("")}>
            Clear
          </button>
        </div>
      </div>
      <NumberedText
        label="Their code"
        placeholder="Paste llc's whole output here, or drop a .s, .o or .hsaco file."
        isReadOnly={codeObject !== ""}
        value={codeObject ? disassembly : listing}
        faultyLine={Number(/^line (\d+)/.exec(fault ?? "")?.[1])}
        shadedLines={missed}
        onInput={(listing, discards) => CHECK.set(session.doc, { listing }, discards ? "discards" : "adds")}
      />
    </div>
  );
}

function Difference({ session, input, output }: SessionProps & { input: ExamineJob; output: Examination }) {
  const ours = "assembly" in input.ours.code ? input.ours.code.assembly : "";
  const texts = useMemo((): [string, string] => [output.text, ours], [output, ours]);
  const work = useWork(session, "diff", texts);
  if (!work.done) return <Progress work={work} doing="Comparing" />;
  const [left, right] = work.done.input;
  return <Diff left={left} right={right} titles={["Theirs", "gfxc's"]} rows={work.done.output} />;
}

function Summary({ found: { functions } }: { found: Examination }) {
  const [agree, differ, skipped] = ["agree", "differ", "skipped"].map(
    (verdict) => functions.filter(({ finding }) => finding.verdict === verdict).length,
  );
  const total = `of ${plural(functions.length, "function")}`;
  if (differ) return <span class="status failed">The code differs from the IR in {`${differ} ${total}`}</span>;
  if (!agree) return <span class="status">Nothing could be compared</span>;
  const partly = functions.filter(({ finding, coverage }) => finding.verdict === "agree" && !coverage.isEnough).length;
  const breaches = functions.flatMap(({ breaches }) => breaches).length;
  return (
    <span class={partly || skipped || breaches ? "status" : "status compiled"}>
      No difference found in {`${agree} ${total}`}
      {partly ? `; ${partly} covered only in part` : ""}
      {skipped ? `; ${skipped} skipped` : ""}
      {breaches ? `; ${plural(breaches, "hardware rule")} broken` : ""}
    </span>
  );
}

function Breaches({ breaches, text }: { breaches: Breach[]; text: string }) {
  const show = ({ message, cure, source, line }: Breach) => (
    <section aria-label="Broken rule">
      <StopMessage stop={{ message, isFault: false, moment: null, line }} text={text} />
      <p class="muted">
        Cure: <Quoted text={cure} />. Source: {source}.
      </p>
    </section>
  );
  const more = breaches.length - SHOWN_BREACHES;
  return (
    <>
      {breaches.slice(0, SHOWN_BREACHES).map(show)}
      {more > 0 && (
        <p class="muted">
          And {count(more)} more, which <code>gfxc lint</code> lists.
        </p>
      )}
    </>
  );
}

function figure(title: string, key: keyof Figures): Column<Examined> {
  const show = (figures: Figures | null) => (figures?.[key] == null ? "–" : count(figures[key]));
  return {
    title,
    isNumeric: true,
    value: ({ theirs }) => theirs?.[key] ?? -1,
    cell: ({ theirs, ours }) => (
      <>
        {show(theirs)} <span class="muted">({show(ours)})</span>
      </>
    ),
  };
}

const COLUMNS: Column<Examined>[] = [
  { title: "Function", value: ({ name }) => name, cell: ({ name }) => <code class="name">@{name}</code> },
  {
    title: "Verdict",
    value: ({ finding }) => finding.verdict,
    cell: ({ finding: { verdict }, coverage }) => (
      <span class={`verdict ${verdict}${coverage.isEnough ? " covered" : ""}`}>{verdict}</span>
    ),
  },
  {
    title: "Covered",
    isNumeric: true,
    value: ({ coverage }) => coverage.percent,
    cell: ({ finding, coverage }) => (finding.verdict === "agree" ? `${coverage.percent}%` : "–"),
  },
  figure("Occupancy", "occupancy"),
  figure("VGPRs", "vgprs"),
  figure("SGPRs", "sgprs"),
  figure("VGPR spills", "spilledVgprs"),
  figure("Scratch", "scratchBytes"),
  figure("LDS", "ldsBytes"),
  figure("Code bytes", "codeBytes"),
];

/** Where a run stopped, the other breaches mostly follow from that one. */
const unexplained = ({ finding, breaches }: Examined) => (finding.verdict === "differ" && finding.stop ? [] : breaches);

function Verdicts({ session, input, output }: SessionProps & { input: ExamineJob; output: Examination }) {
  const subject = useMemo(() => ({ request: input.ours.request, code: input.theirs }), [input]);
  const { stepped } = CHECK.of(session.doc);
  const { processor, text, functions } = output;
  const explain = ({ name, finding, breaches }: Examined) => {
    if (finding.verdict === "agree") return null;
    if (finding.verdict === "skipped") {
      return (
        <p class="muted">
          <code>@{name}</code> was skipped: <Quoted text={finding.why} />
        </p>
      );
    }
    const { what, launch, stop } = finding;
    if (!launch && breaches.length > 0) return null;
    const isStepped = stepped === name;
    return (
      <section aria-label={`Difference in ${name}`}>
        <div class="row">
          <h4>
            First difference in <code>@{name}</code>
          </h4>
          <div class="tools">
            <Toggle
              label="Step through"
              isOn={isStepped}
              onChange={(isOn) => CHECK.set(session.doc, { stepped: isOn ? name : "" })}
            />
            <button
              type="button"
              class="quiet"
              title="Download the inputs, for gfxc check --launch"
              onClick={() => download("launch.json", `${launch}\n`)}
            >
              Launch file
            </button>
          </div>
        </div>
        {!(isStepped && stop) && (
          <StopMessage stop={stop ?? { message: what, isFault: true, moment: null, line: null }} text={text} />
        )}
        {isStepped && <Stepper session={session} subject={subject} text={text} launch={launch} stop={stop} />}
      </section>
    );
  };
  const ourProcessor = input.ours.request.cpu;
  return (
    <>
      {processor !== ourProcessor && (
        <p class="warning">
          Their code is for {processor}, and was checked as that. gfxc's is for {ourProcessor}.{" "}
          <button type="button" class="link" onClick={() => session.doc.edit({ cpu: processor })}>
            Compile for {processor}
          </button>
        </p>
      )}
      <SortableTable label="Verdicts" columns={COLUMNS} rows={functions} />
      <p class="legend muted">
        Figures are those that their code declares, with gfxc's in brackets. Shaded lines ran in no run that was
        compared.
      </p>
      {functions.map(explain)}
      <Breaches breaches={functions.flatMap(unexplained)} text={text} />
    </>
  );
}
