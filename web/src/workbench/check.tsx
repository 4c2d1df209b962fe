// The Check tab: is another compiler's code for this IR a miscompile, and how does it differ from ours?
import { useMemo } from "preact/hooks";
import type { Figures } from "../compiler/types";
import type { Breach, Examination, Examined, ExamineJob, Measures, Subject } from "../compiler/workbench-types";
import { download, OpenButton, Toggle } from "../controls/buttons";
import { NumberedText } from "../controls/numbered-text";
import { type Column, SortableTable } from "../controls/table";
import { Diff } from "../explain/diff";
import { llcCommand } from "../session/command";
import type { Session, SessionProps } from "../session/session";
import { CHECK, replaceTheirCode, theirCode } from "../session/theirs";
import { count, plural } from "../text/format";
import { Progress, useEvidence, useShownCode, useWork } from "../view/work";
import { evidenceOf } from "./evidence";
import { formOf, RUN } from "./launch";
import { FromCompilerExplorer } from "./llvm";
import { openTheirs } from "./open";
import { Quoted, Stepper, StopMessage } from "./stepper";
import "./check.css";
import "./workbench.css";

export const CheckTab = ({ session }: SessionProps) =>
  session.compilation.input.value === "ir" ? <CheckView session={session} /> : <LintView session={session} />;

const PARTS = ["Verdicts", "Diff", "Metadata"] as const;
const SHOWN_BREACHES = 20;

function CheckView({ session }: SessionProps) {
  const ours = useOurCode(session);
  const { listing, codeObject, maker, command, part, usesLaunch } = CHECK.of(session.doc);
  const form = useLaunchOfRun(session, usesLaunch ? ours : null);
  const job = useMemo(() => {
    const theirs = theirCode(listing, codeObject);
    return ours && theirs && { ours, theirs, form };
  }, [ours, listing, codeObject, form]);
  const work = useWork(session, "examine", job);
  const measures = useWork(session, "measure", job).done?.output;
  const found = work.done?.output;
  const current = work.isBusy ? undefined : found;
  useEvidence(session, () => evidenceOf({ listing, maker, command }, current, work.failure), [
    listing,
    maker,
    current,
    work.failure,
  ]);
  return (
    <div class="workbench">
      <TheirCode session={session} disassembly={found?.text ?? ""} current={current} fault={work.failure?.message} />
      <div class="outcome" aria-busy={work.isBusy}>
        {session.compilerExplorer && <FromCompilerExplorer session={session} server={session.compilerExplorer} />}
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
        {work.done && part === "Verdicts" && <Verdicts session={session} measures={measures} {...work.done} />}
        {work.done && part === "Diff" && <Difference session={session} {...work.done} />}
        {measures && part === "Metadata" && <pre class="raw">{measures.metadata || "It has none."}</pre>}
      </div>
    </div>
  );
}

/** gfxc's, whichever the assembly pane shows. It stays the same object while only that changes. */
function useOurCode(session: Session) {
  const [shown, good] = [useShownCode(session), session.compilation.good.value];
  return useMemo(() => good?.report.ours ?? shown, [good?.asked]);
}

/** Without IR there is nothing to compare with, but the hardware's rules still hold. */
function LintView({ session }: SessionProps) {
  const work = useWork(session, "lint", useShownCode(session));
  if (!work.done) return <Progress work={work} doing="Checking" />;
  const [{ breaches, instructions }, { code }] = [work.done.output, work.done.input];
  return (
    <div class="outcome" aria-busy={work.isBusy}>
      <p class="answer" role="status">
        <span class={breaches.length > 0 ? "status failed" : "status compiled"}>
          {breaches.length > 0 ? `${plural(breaches.length, "hardware rule")} broken` : "No hardware rule is broken"}
        </span>{" "}
        on any path through {plural(instructions, "instruction")}.
      </p>
      <p class="muted">This looks for missing waits, hazards and errata. To compare values too, open the IR first.</p>
      <Breaches breaches={breaches} text={"assembly" in code ? code.assembly : ""} />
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
  const { listing, codeObject, maker, command } = CHECK.of(session.doc);
  const use = (listing: string) => replaceTheirCode(session.doc, { listing });
  const [good, text] = [session.compilation.good.value, codeObject ? disassembly : listing];
  const ours = good?.report.ours?.code ?? { assembly: good?.report.assembly ?? "" };
  return (
    <div class="theirs">
      <div class="row outcome-head">
        <h3>{codeObject ? "Their code object, disassembled" : "Their assembly"}</h3>
        <div class="tools">
          <OpenButton label="Open theirs" look="quiet" onFile={(file) => openTheirs(session, file)} />
          <button type="button" class="quiet" onClick={() => use("assembly" in ours ? ours.assembly : "")}>
            Start from gfxc's
          </button>
          {session.openAlone && text && (
            <button
              type="button"
              class="quiet"
              title="Open it without the IR"
              onClick={() => session.openAlone?.(text)}
            >
              Open alone
            </button>
          )}
          <button type="button" class="quiet" disabled={!listing && !codeObject} onClick={() => use("")}>
            Clear
          </button>
        </div>
      </div>
      {maker && (
        <p class="maker muted">
          {maker}: <code>{command}</code>
        </p>
      )}
      <NumberedText
        label="Their code"
        placeholder="Paste llc's whole output here, or drop a .s, .o or .hsaco file."
        isReadOnly={codeObject !== ""}
        value={text}
        faultyLine={Number(/^line (\d+)/.exec(fault ?? "")?.[1])}
        shadedLines={missed}
        onInput={(listing, discards) =>
          CHECK.set(session.doc, { listing, maker: "", command: "" }, discards ? "discards" : "adds")
        }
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

type Row = Examined & Record<"ours" | "theirs", Figures | undefined>;

function figure(title: string, read: (figures: Figures) => number | null): Column<Row> {
  const show = (figures: Figures | undefined) => {
    const number = figures ? read(figures) : null;
    return number === null ? "–" : count(number);
  };
  return {
    title,
    isNumeric: true,
    value: ({ theirs }) => (theirs && read(theirs)) ?? -1,
    cell: ({ theirs, ours }) => (
      <>
        {show(theirs)} <span class="muted">({show(ours)})</span>
      </>
    ),
  };
}

function slowestTurn({ loops = [] }: Figures) {
  const turns = loops.filter(({ isInnermost }) => isInnermost).map(({ turn }) => turn.cycles);
  return turns.length > 0 ? Math.max(...turns) : null;
}

const COLUMNS: Column<Row>[] = [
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
  figure("Occupancy", (row) => row.occupancy),
  figure("VGPRs", (row) => row.vgprs + row.agprs),
  figure("SGPRs", (row) => row.sgprs),
  figure("VGPR spills", (row) => row.spilledVgprs),
  figure("Frame", (row) => row.frameBytes),
  figure("Scratch", (row) => row.scratchBytes),
  figure("LDS", (row) => row.ldsBytes),
  figure("Loop cycles", slowestTurn),
  figure("Code bytes", (row) => row.codeBytes),
];

/** Where a run stopped, the other breaches mostly follow from that one. */
const unexplained = ({ finding, breaches }: Examined) => (finding.verdict === "differ" && finding.stop ? [] : breaches);

function Blamed({ lines, text }: { lines: number[]; text: string }) {
  const all = useMemo(() => text.split("\n"), [text]);
  return (
    <>
      <p class="muted">The value comes from these lines:</p>
      <ul class="excerpt" aria-label="Lines to blame">
        {lines.map((line) => (
          <li>
            <span class="muted">{line}</span>
            <code>{all[line - 1]}</code>
          </li>
        ))}
      </ul>
    </>
  );
}

interface VerdictsProps extends SessionProps {
  input: ExamineJob;
  output: Examination;
  measures: Measures | undefined;
}

function Verdicts({ session, input, output, measures }: VerdictsProps) {
  const subject = useMemo(() => ({ request: input.ours.request, code: input.theirs }), [input]);
  const { stepped } = CHECK.of(session.doc);
  const { processor, text, functions } = output;
  const rows = useMemo(() => {
    const [ours, theirs] = [measures?.ours, measures?.theirs].map((all) => new Map(all?.map((row) => [row.name, row])));
    return functions.map((row) => {
      // IR marks a name that is not to be mangled with this character.
      const symbol = row.name.replace("\u0001", "");
      return { ...row, ours: ours?.get(symbol), theirs: theirs?.get(symbol) };
    });
  }, [functions, measures]);
  const explain = ({ name, finding, breaches }: Examined) => {
    if (finding.verdict === "agree") return null;
    if (finding.verdict === "skipped") {
      return (
        <p class="muted">
          <code>@{name}</code> was skipped: <Quoted text={finding.why} />
        </p>
      );
    }
    const { what, launch, stop, blamed } = finding;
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
        {!isStepped && blamed.length > 0 && <Blamed lines={blamed} text={text} />}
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
      <SortableTable label="Verdicts" columns={COLUMNS} rows={rows} />
      <p class="legend muted">
        Figures are those of their code, with gfxc's in brackets. VGPRs include AGPRs, and loop cycles are a model's,
        for the slowest innermost loop. Shaded lines ran in no run that was compared.
      </p>
      {functions.map(explain)}
      <Breaches breaches={functions.flatMap(unexplained)} text={text} />
    </>
  );
}
