import { useSignal } from "@preact/signals";
import { Component, type ComponentChildren } from "preact";
import { count } from "../text/format";
import "./table.css";

/** More rows than this wait for a click, so that typing in a huge module stays smooth. */
const FIRST_ROWS = 100;

/** The classes of a name in a long table. One that fits is not clipped, as each clip costs time in every frame. */
export const nameClass = (name: string) => (name.length < 28 ? "name short" : "name");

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
  /** All that a row's cells depend on, as plain data. With it, a row that has not changed is not drawn again. */
  contentOf?(row: Row): unknown;
}

/** Draws again only when its `content` changes, or if it has none. */
class Remembered extends Component<{ content: string | undefined; draw(): ComponentChildren }> {
  override shouldComponentUpdate({ content }: typeof this.props) {
    return content === undefined || content !== this.props.content;
  }

  override render() {
    return this.props.draw();
  }
}

export function SortableTable<Row>({ label, columns, rows, rowClass, contentOf }: Props<Row>) {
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
  const titles = columns.map(({ title }) => title).join();
  const tableRow = (row: Row) => (
    <Remembered
      content={contentOf && JSON.stringify([titles, rowClass?.(row), contentOf(row)])}
      draw={() => <tr class={rowClass?.(row)}>{columns.map((column) => cell(row, column))}</tr>}
    />
  );
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>{sorted.slice(0, limit.value).map(tableRow)}</tbody>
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
