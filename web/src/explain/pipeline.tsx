// The function after each pass, with the pass's changes marked, beside its control-flow graph.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Pass } from "../compiler/types";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { Graph } from "./graph";
import { AboutFunction, type ViewProps } from "./parts";
import "./pipeline.css";

/** A pass that runs again is told apart by `repeat`. Links of 0.1.0 have only `pass`, its place in the list. */
const STATE = definePart("pipeline", { name: field.text, repeat: field.count, pass: field.count });

const FORMS = ["LLVM IR", "Machine IR", "Assembly"];
/** So many lines show above the one that is scrolled to. */
const LINES_ABOVE = 2;

export const PipelineTab = ({ session }: SessionProps) => <AboutFunction session={session} View={View} needsPasses />;

function View({ session, found: { passes } }: ViewProps) {
  const state = STATE.of(session.doc);
  const runsNamed = (name: string | undefined) => passes.flatMap((pass, index) => (pass.name === name ? index : []));
  const named = runsNamed(state.name);
  const chosen = state.name ? (named[state.repeat] ?? named.at(-1) ?? 0) : state.pass;
  const choose = (pass: number) => {
    const name = passes[pass]?.name ?? "";
    STATE.set(session.doc, { name, repeat: runsNamed(name).indexOf(pass), pass });
  };
  // After an edit the chosen pass may change nothing. The last that did shows the same function.
  const index = passes.findLastIndex((pass, index) => index <= chosen && (pass.text || pass.startsForm));
  const pass = passes[index];
  const text = useRef<HTMLElement>(null);
  const runs = useMemo(() => runsOf(pass?.text ?? ""), [pass]);
  const scrollTo = (line: number) => {
    const height = text.current ? Number.parseFloat(getComputedStyle(text.current).lineHeight) : 0;
    text.current?.scrollTo({ top: (line - 1 - LINES_ABOVE) * height });
  };
  useLayoutEffect(() => scrollTo(runs.find(({ mark }) => mark !== " ")?.line ?? 1), [index]);
  if (!pass) return null;

  const forms: [number, Pass][][] = [];
  for (const entry of passes.entries()) {
    if (entry[1].startsForm) forms.push([]);
    forms.at(-1)?.push(entry);
  }
  const option = ([index, { name, text, added, removed, startsForm }]: [number, Pass]) => (
    <option value={index} disabled={!text && !startsForm}>
      {name}
      {added > 0 && ` +${added}`}
      {removed > 0 && ` −${removed}`}
    </option>
  );
  return (
    <div class="pipeline">
      <select aria-label="Pass" size={8} value={index} onChange={(event) => choose(Number(event.currentTarget.value))}>
        {forms.map((entries, form) => (
          <optgroup label={FORMS[form]}>{entries.map(option)}</optgroup>
        ))}
      </select>
      <section class="code" ref={text} aria-label={`After ${pass.name}`} tabIndex={0}>
        <pre>
          {runs.map(({ mark, text }) =>
            mark === "+" ? <ins>{text}</ins> : mark === "-" ? <del>{text}</del> : <span>{text}</span>,
          )}
        </pre>
      </section>
      <section aria-label="Control-flow graph">
        <Graph blocks={pass.blocks} onPick={(block) => scrollTo(block.line)} />
        {pass.blocks.some((block) => block.laneSuccessors.length > 0) && (
          <p class="muted">The wave follows the solid edges. A dashed one is a lane's, which waits meanwhile.</p>
        )}
      </section>
    </div>
  );
}

/** Neighbouring lines with one mark are one element, as a function may have very many. */
function runsOf(text: string) {
  const runs: { mark: string; line: number; text: string }[] = [];
  for (const [index, line] of text.split("\n").slice(0, -1).entries()) {
    const last = runs.at(-1);
    if (last && last.mark === line[0]) last.text += `${line}\n`;
    else runs.push({ mark: line[0] ?? " ", line: index + 1, text: `${line}\n` });
  }
  return runs;
}
