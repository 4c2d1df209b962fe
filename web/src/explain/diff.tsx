// Two listings side by side. Long stretches that are the same are folded.
import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { DiffRow } from "../compiler/types";
import { count } from "../text/format";
import "./diff.css";

const CONTEXT = 3;
/** More rows than this wait for a click. */
const FIRST_ROWS = 1000;

interface Props {
  left: string;
  right: string;
  titles: [string, string];
  rows: DiffRow[];
  isExact?: boolean;
}

/** Rows from `start` up to `end`. */
interface Fold {
  start: number;
  end: number;
}

function fold(rows: DiffRow[], opened: number[]) {
  const items: (DiffRow | Fold)[] = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (end < rows.length && rows[end]?.isSame === rows[start]?.isSame) end++;
    const hidden = { start: start > 0 ? start + CONTEXT : 0, end: end < rows.length ? end - CONTEXT : end };
    const folds = rows[start]?.isSame && hidden.end - hidden.start > CONTEXT && !opened.includes(hidden.start);
    for (const [index, row] of rows.slice(start, end).entries()) {
      if (!folds || start + index < hidden.start || start + index >= hidden.end) items.push(row);
      else if (start + index === hidden.start) items.push(hidden);
    }
  }
  return items;
}

export function Diff({ left, right, titles, rows, isExact = false }: Props) {
  const opened = useSignal<number[]>([]);
  const limit = useSignal(FIRST_ROWS);
  const listings = useMemo(() => [left, right].map((text) => text.split("\n")), [left, right]);
  const items = useMemo(() => fold(rows, opened.value), [rows, opened.value]);
  const lineRow = ({ lines, isSame, differsInFlow }: DiffRow) => {
    const texts = lines.map((line, side) => listings[side]?.[(line ?? 0) - 1]?.replace(/^\s+/, "  "));
    const cells = (side: 0 | 1) => {
      const [text, Mark] = [texts[side], side === 0 ? ("del" as const) : ("ins" as const)];
      return (
        <>
          <td class="number muted">{lines[side]}</td>
          <td class={isSame ? undefined : text === undefined ? "absent" : side === 0 ? "removed" : "added"}>
            {isSame || text === undefined ? (
              text
            ) : (
              <Mark>{markWords(text, texts[1 - side], isExact || differsInFlow)}</Mark>
            )}
          </td>
        </>
      );
    };
    return (
      <tr title={differsInFlow ? "These look alike, but work on other values or go to another place" : undefined}>
        {cells(0)}
        {cells(1)}
      </tr>
    );
  };
  const buttonRow = (label: string, onClick: () => void) => (
    <tr>
      <td colSpan={4} class="fold">
        <button type="button" class="link" onClick={onClick}>
          {label}
        </button>
      </td>
    </tr>
  );
  const foldRow = ({ start, end }: Fold) =>
    buttonRow(`Show ${count(end - start)} lines that are the same`, () => (opened.value = [...opened.value, start]));
  return (
    <table class="diff" aria-label="Differences">
      <colgroup>
        <col />
        <col />
        <col />
        <col />
      </colgroup>
      <thead>
        <tr>
          {titles.map((title) => (
            <th scope="col" colSpan={2}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.slice(0, limit.value).map((item) => ("lines" in item ? lineRow(item) : foldRow(item)))}
        {items.length > limit.value && buttonRow("Show more", () => (limit.value *= 4))}
      </tbody>
    </table>
  );
}

/** Emphasises the words that the facing line lacks. Registers and labels count only `byPlace`, word against word. */
function markWords(text: string, facing: string | undefined, byPlace: boolean) {
  if (facing === undefined) return text;
  const theirs = facing.split(/([\s,]+)/);
  const isPlain = (word: string, index: number) =>
    /^([\s,]|$)/.test(word) ||
    (byPlace ? theirs[index] === word : theirs.includes(word) || /^(-?\|?[vsa][\d[]|\.L)/.test(word));
  return text.split(/([\s,]+)/).map((word, index) => (isPlain(word, index) ? word : <mark>{word}</mark>));
}
