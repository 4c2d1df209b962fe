import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { count } from "./format";

/** More rows than this wait for a click, so that typing in a huge module stays smooth. */
const FIRST_ROWS = 100;

export interface Column<Row> {
  title: string;
  /** What the column is sorted by, and what it shows unless it has a `cell`. */
  value(row: Row): string | number;
  cell?(row: Row): ComponentChildren;
  isNumeric?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowClass?(row: Row): string | undefined;
}

export function SortableTable<Row>({ label, columns, rows, rowClass }: Props<Row>) {
  const order = useSignal<{ title: string; sign: number } | null>(null);
  const limit = useSignal(FIRST_ROWS);
  const sign = order.value?.sign ?? 1;
  const sortedBy = columns.find(({ title }) => title === order.value?.title);
  const sorted = sortedBy ? rows.toSorted((a, b) => sign * compare(sortedBy.value(a), sortedBy.value(b))) : rows;
  const heading = (column: Column<Row>) => (
    <th
      scope="col"
      class={column.isNumeric ? "number" : undefined}
      aria-sort={column !== sortedBy ? undefined : sign > 0 ? "ascending" : "descending"}
    >
      <button
        type="button"
        onClick={() => (order.value = { title: column.title, sign: column === sortedBy ? -sign : 1 })}
      >
        {column.title}
      </button>
    </th>
  );
  const cell = (row: Row, { value, cell, isNumeric }: Column<Row>) => (
    <td class={isNumeric ? "number" : undefined}>
      {cell ? cell(row) : isNumeric ? count(Number(value(row))) : value(row)}
    </td>
  );
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {sorted.slice(0, limit.value).map((row) => (
            <tr class={rowClass?.(row)}>{columns.map((column) => cell(row, column))}</tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit.value && (
        <button type="button" class="link" onClick={() => (limit.value = Infinity)}>
          Show all {count(rows.length)} rows
        </button>
      )}
    </div>
  );
}

function compare(a: string | number, b: string | number) {
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}
