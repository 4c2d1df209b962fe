// Tables of one function's figures: the changes from a baseline, and the same over all processors.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Figures, Request, Stats } from "../compiler/types";
import { type Column, SortableTable } from "../controls/table";
import type { SessionProps } from "../session/session";
import { settleWaveSize } from "../session/wave-size";
import { count, size } from "../text/format";
import "./figures.css";

/** Which way is better: -1 for less, 1 for more, and 0 if that depends. */
type Figure = [title: string, value: (row: Figures) => number | null, better: -1 | 0 | 1];

const FIGURES: Figure[] = [
  ["Wave", (row) => row.waveSize, 0],
  ["VGPRs", (row) => row.vgprs, -1],
  ["AGPRs", (row) => row.agprs, -1],
  ["SGPRs", (row) => row.sgprs, -1],
  ["V spills", (row) => row.spilledVgprs, -1],
  ["S spills", (row) => row.spilledSgprs, -1],
  ["LDS", (row) => row.ldsBytes, -1],
  ["Frame", (row) => row.frameBytes, -1],
  ["Scratch", (row) => row.scratchBytes, -1],
  ["Occupancy", (row) => row.occupancy, 1],
  ["Bytes", (row) => row.codeBytes, -1],
  ["Instructions", (row) => row.instructions, -1],
  ["VALU", (row) => row.mix.vectorAlu, 0],
  ["Matrix", (row) => row.mix.matrix, 0],
  ["SALU", (row) => row.mix.scalarAlu, 0],
  ["VMEM", (row) => row.mix.vectorMemory, 0],
  ["SMEM", (row) => row.mix.scalarMemory, 0],
  ["DS", (row) => row.mix.lds, 0],
  ["Branches", (row) => row.mix.branches, 0],
  ["Waits", (row) => row.mix.waits, 0],
  ["Other", (row) => row.mix.other, 0],
];

/** A figure that is 0 in every row says nothing, unless it is about scratch. */
const figuresOf = (rows: Figures[]) =>
  FIGURES.filter(
    ([title, value]) =>
      title === "Scratch" || rows.some((row) => (title === "Occupancy" ? value(row) !== null : value(row))),
  );

function shown([title, value]: Figure, row: Figures) {
  const number = value(row);
  if (title === "Occupancy" && number === 0) return "cannot launch";
  if (title === "Occupancy") return number === null ? "" : `${number} of ${row.maxOccupancy}`;
  return number === null ? "" : size(number, title === "Scratch" && !row.scratchIsBounded);
}

function Change({ figure: [title, value, usuallyBetter], from, to }: { figure: Figure; from: Figures; to: Figures }) {
  const change = (value(to) ?? 0) - (value(from) ?? 0);
  // Waves on SIMDs of different sizes say little about which is better.
  const better = title === "Occupancy" && from.maxOccupancy !== to.maxOccupancy ? 0 : usuallyBetter;
  const verdict = change * better > 0 ? "better" : change * better < 0 ? "worse" : "";
  return change === 0 ? null : (
    <span class={`change ${verdict}`}>{`${change > 0 ? "+" : "−"}${count(Math.abs(change))}`}</span>
  );
}

export function Changes({ rows, titles }: { rows: [Figures, Figures]; titles: [string, string] }) {
  const figures = figuresOf(rows);
  return (
    <section class="table figures" aria-label="Figures" tabIndex={0}>
      <table aria-label="Changes">
        <thead>
          <tr>
            <th scope="col">Side</th>
            {figures.map(([title]) => (
              <th scope="col" class="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, side) => (
            <tr>
              <th scope="row">{titles[side]}</th>
              {figures.map((figure) => (
                <td class="number">{shown(figure, row)}</td>
              ))}
            </tr>
          ))}
          <tr>
            <th scope="row">Change</th>
            {figures.map((figure) => (
              <td class="number">
                <Change figure={figure} from={rows[0]} to={rows[1]} />
              </td>
            ))}
          </tr>
        </tbody>
      </table>
    </section>
  );
}

interface Surveyed {
  processor: string;
  functions: Figures[];
  error: string | undefined;
}

/** One job for each processor, so that the table fills as they end and an edit need not wait for all. */
function useSurvey(session: SessionProps["session"], request: Request | undefined, processors: string[]) {
  const results = useSignal<Surveyed[]>([]);
  useEffect(() => {
    const channel = session.channel();
    const survey = async (request: Request) => {
      results.value = [];
      for (const processor of processors) {
        const outcome = await channel.ask("stats", settleWaveSize({ ...request, cpu: processor, encodings: false }));
        if (!outcome) return;
        const stats: Stats | null = outcome.kind === "done" ? outcome.value : null;
        const error = outcome.kind === "done" ? firstError(outcome.value)?.message : outcome.message;
        results.value = [...results.value, { processor, functions: stats?.functions ?? [], error }];
      }
    };
    if (request) survey(request);
    return () => channel.withdraw();
  }, [request, processors.length]);
  return results.value;
}

export const firstError = (stats: Stats) => stats.diagnostics.find(({ severity }) => severity === "error");

export function AllProcessors({ session, onPick }: SessionProps & { onPick(processor: string): void }) {
  const answer = session.compilation.good.value;
  const [own, name] = [answer?.report.target?.processor, session.shownFunction.value?.name];
  const others = (session.compilation.catalog.value?.processors ?? [])
    .map(({ name }) => name)
    .filter((name) => name !== own);
  const processors = own ? [own, ...others] : [];
  const results = useSurvey(session, answer?.asked, processors);
  const rows = results.flatMap(({ processor, functions }) => {
    const figures = functions.find((each) => each.name === name);
    return figures ? [{ processor, figures }] : [];
  });
  const first = rows[0];
  const columns: Column<(typeof rows)[number]>[] = [
    {
      title: "Processor",
      value: (row) => rows.indexOf(row),
      cell: ({ processor }) =>
        processor === own ? (
          <code>{processor}</code>
        ) : (
          <button type="button" class="link name" title="Compare with it" onClick={() => onPick(processor)}>
            {processor}
          </button>
        ),
    },
    ...figuresOf(rows.map((row) => row.figures)).map((figure) => ({
      title: figure[0],
      isNumeric: true,
      value: ({ figures }: { figures: Figures }) => figure[1](figures) ?? 0,
      cell: ({ figures }: { figures: Figures }) => (
        <>
          {first && figure[2] !== 0 && <Change figure={figure} from={first.figures} to={figures} />}{" "}
          {shown(figure, figures)}
        </>
      ),
    })),
  ];
  const failed = results.filter(({ error }) => error !== undefined);
  return (
    <div class="figures" aria-busy={results.length < processors.length}>
      <p class="muted">
        {results.length < processors.length
          ? `Compiled for ${results.length} of ${processors.length}…`
          : `Small figures are changes from ${own}.`}
      </p>
      <SortableTable
        label="All processors"
        columns={columns}
        rows={rows}
        rowClass={(row) => (row === first ? "current" : undefined)}
      />
      {failed.length > 0 && (
        <details>
          <summary>{failed.length} cannot compile it</summary>
          {failed.map(({ processor, error }) => (
            <p>
              <code>{processor}</code> {error}
            </p>
          ))}
        </details>
      )}
    </div>
  );
}
