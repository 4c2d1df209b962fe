// The Check tab: is another compiler's code for this IR a miscompile, and how does it differ from ours?
import { useMemo } from "preact/hooks";
import type { Code, Examination, Examined, ExamineJob, Figures } from "../compiler/workbench-types";
import { download, OpenButton, Toggle } from "../controls/buttons";
import { NumberedText } from "../controls/numbered-text";
import { type Column, SortableTable } from "../controls/table";
import { Diff } from "../explain/diff";
import { llcCommand } from "../session/command";
import type { SessionProps } from "../session/session";
import { count, plural } from "../text/format";
import type { Tab } from "../view/details";
import { Progress, useEvidence, useOurCode, useWork } from "../view/work";
import { evidenceOf } from "./evidence";
import { CHECK, openMachineCode, replaceTheirCode } from "./open";
import { Quoted, Stepper, StopMessage } from "./stepper";
import "./check.css";
import "./workbench.css";

export const CHECK_TAB: Tab = { name: CHECK.name, title: "Check", View: CheckView, isWide: true };

const PARTS = ["Verdicts", "Diff", "Metadata"] as const;

function CheckView({ session }: SessionProps) {
  const ours = useOurCode(session);
  const { listing, codeObject, part } = CHECK.of(session.doc);
  const job = useMemo(() => {
    const theirs: Code = codeObject ? { object: codeObject } : { assembly: listing };
    return ours && (codeObject || listing.trim()) ? { ours, theirs } : null;
  }, [ours, listing, codeObject]);
  const work = useWork(session, "examine", job);
  const found = work.done?.output;
  const current = work.isBusy ? undefined : found;
  useEvidence(session, () => evidenceOf(listing, current, work.failure), [listing, current, work.failure]);
  return (
    <div class="workbench">
      <TheirCode session={session} disassembly={found?.text ?? ""} fault={work.failure?.message} />
      <div class="outcome" aria-busy={work.isBusy}>
        {job ? (
          <div class="row outcome-head">
            <Progress work={work} doing="Checking" />
            {found && !work.isBusy && <Summary found={found} />}
            <div class="tools">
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

function TheirCode({ session, disassembly, fault }: SessionProps & { disassembly: string; fault: string | undefined }) {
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
  return (
    <span class="status compiled">
      No difference found in {`${agree} ${total}`}
      {skipped ? `; ${skipped} skipped` : ""}
    </span>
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
    cell: ({ finding: { verdict } }) => <span class={`verdict ${verdict}`}>{verdict}</span>,
  },
  figure("Occupancy", "occupancy"),
  figure("VGPRs", "vgprs"),
  figure("SGPRs", "sgprs"),
  figure("VGPR spills", "spilledVgprs"),
  figure("Scratch", "scratchBytes"),
  figure("LDS", "ldsBytes"),
  figure("Code bytes", "codeBytes"),
];

function Verdicts({ session, input, output }: SessionProps & { input: ExamineJob; output: Examination }) {
  const subject = useMemo(() => ({ request: input.ours.request, code: input.theirs }), [input]);
  const { stepped } = CHECK.of(session.doc);
  const { processor, text, functions } = output;
  const explain = ({ name, finding }: Examined) => {
    if (finding.verdict === "agree") return null;
    if (finding.verdict === "skipped") {
      return (
        <p class="muted">
          <code>@{name}</code> was skipped: <Quoted text={finding.why} />
        </p>
      );
    }
    const { what, launch, stop } = finding;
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
      <p class="legend muted">Figures are those that their code declares, with gfxc's in brackets.</p>
      {functions.map(explain)}
    </>
  );
}
