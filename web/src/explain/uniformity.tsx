// Whether each value and branch is uniform, and for a divergent one the chain back to where that starts.

import { useEffect } from "preact/hooks";
import * as v from "valibot";
import type { Uniformity } from "../compiler/types";
import { Choice } from "../controls/buttons";
import { type Column, SortableTable } from "../controls/table";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { AboutFunction, IrLink, type ViewProps } from "./parts";
import "./uniformity.css";

/** A line can have several values, and `clicked` is the name of the one that was chosen in the table. */
const STATE = definePart("uniformity", {
  filter: field.oneOf(["All", "Divergent", "Uniform", "Branches"]),
  clicked: field.orNull(v.string()),
});

const FILTERS = {
  All: () => true,
  Divergent: (value: Uniformity) => value.isDivergent,
  Uniform: (value: Uniformity) => !value.isDivergent,
  Branches: (value: Uniformity) => value.isBranch,
};

type Filter = keyof typeof FILTERS;

export const UniformityTab = ({ session }: SessionProps) => <AboutFunction session={session} View={View} />;

function View({ session, found }: ViewProps) {
  const { filter, clicked } = STATE.of(session.doc);
  const all = found.uniformity;
  // What the compiler made for a line is left to the chains, if the line's own value is still there.
  const namedLines = new Set(all.flatMap(({ name, irLine }) => (name ? [irLine] : [])));
  const own = all.filter(
    ({ name, irLine, isBranch }) => irLine !== null && (name || isBranch || !namedLines.has(irLine)),
  );
  // A switch, say, has become several branches. One row stands for them, and is divergent if any is.
  const byLine = new Map<string, Uniformity>();
  for (const value of own) {
    const key = `${value.irLine} ${value.name}`;
    const weight = (value: Uniformity) => 2 * Number(value.isBranch) + Number(value.isDivergent);
    const known = byLine.get(key);
    if (!known || weight(value) > weight(known)) byLine.set(key, value);
  }
  const values = [...byLine.values()].sort((a, b) => (a.irLine ?? 0) - (b.irLine ?? 0));
  useEffect(() => {
    const lines = values.flatMap(({ irLine, isDivergent }) => (isDivergent && irLine) || []);
    return session.marks.style("ir", "divergent", lines);
  }, [found]);

  const line = session.marks.picked.value?.ir.at(-1);
  const onLine = values.filter(({ irLine }) => irLine === line);
  const selected = onLine.find(({ name }) => name === clicked) ?? onLine.at(-1);
  const select = (value: Uniformity) => {
    STATE.set(session.doc, { clicked: value.name });
    session.marks.pickLine("ir", value.irLine ?? 0);
  };
  const columns: Column<Uniformity>[] = [
    {
      title: "Value or branch",
      value: (value) => value.irLine ?? 0,
      cell: (value) => (
        <IrLink session={session} found={found} line={value.irLine} name={value.name} onClick={() => select(value)} />
      ),
    },
    {
      title: "Is",
      value: (value) => Number(value.isDivergent),
      cell: ({ isDivergent, why }) => (
        <span class={isDivergent ? "badge" : "muted"} title={why}>
          {isDivergent ? "divergent" : "uniform"}
        </span>
      ),
    },
  ];
  const tally = (noun: string, isBranch: boolean) => {
    const these = values.filter((value) => value.isBranch === isBranch);
    return `${these.filter(FILTERS.Divergent).length} of ${these.length} ${noun}`;
  };
  return (
    <>
      <Choice
        label="Show"
        options={(Object.keys(FILTERS) as Filter[]).map((name) => [name, name])}
        value={filter}
        onChange={(filter) => STATE.set(session.doc, { filter })}
      />
      <p class="answer">
        <strong>{tally("values", false)}</strong> and <strong>{tally("branches", true)}</strong> are divergent.
      </p>
      <div class="uniformity">
        <SortableTable
          label="Values and branches"
          columns={columns}
          rows={values.filter(FILTERS[filter])}
          rowClass={(value) => (value === selected ? "current" : undefined)}
        />
        <section aria-label="Cause" aria-live="polite">
          {selected ? (
            <Chain session={session} found={found} start={selected} />
          ) : (
            <p class="muted">
              Choose a value, here or in the IR, to see why. Those that were optimised away are not listed.
            </p>
          )}
        </section>
      </div>
    </>
  );
}

function Chain({ session, found, start }: ViewProps & { start: Uniformity }) {
  const chain: Uniformity[] = [];
  for (let value: Uniformity | undefined = start; value; value = found.uniformity[value.cause ?? -1]) {
    // One line of IR may have become several values. The last of them says how divergence reached it.
    const last = chain.at(-1);
    if (last && last.irLine === value.irLine && !(last.name && value.name)) {
      chain[chain.length - 1] = { ...value, name: last.name || value.name };
    } else chain.push(value);
  }
  // The editor scrolls to the first line, and the last stays the chosen one.
  const mark = (line: number | null) => () => {
    session.marks.pick({ ir: [line ?? 0, start.irLine ?? 0], assembly: [] });
  };
  return (
    <>
      <h3>
        Why it is {start.isDivergent ? "divergent" : "uniform"}{" "}
        {chain.length > 2 && <span class="muted">It starts on line {chain.at(-1)?.irLine}.</span>}
      </h3>
      <ol class="chain">
        {chain.map(({ irLine, name, why }, index) => (
          <li>
            <IrLink session={session} found={found} line={irLine} name={name} onClick={mark(irLine)} />
            {why !== chain[index - 1]?.why && <p>{why}</p>}
          </li>
        ))}
      </ol>
    </>
  );
}
