// Many numbers, eight to a row, each row headed by its first index or address.
import { useSignal } from "@preact/signals";
import { count } from "../text/format";
import "./grid.css";

const PER_ROW = 8;
const FIRST_ROWS = 32;

interface Props {
  label: string;
  cells: string[];
  marked?: boolean[];
  /** What the headings count for each cell. */
  stride?: number;
}

export function NumberGrid({ label, cells, marked, stride = 1 }: Props) {
  const limit = useSignal(FIRST_ROWS * PER_ROW);
  const shown = Math.min(cells.length, limit.value);
  const starts = Array.from({ length: Math.ceil(shown / PER_ROW) }, (_, row) => row * PER_ROW);
  const cell = (text: string, index: number) => (
    <td class={marked?.[index] ? "marked" : text.includes("?") ? "undefined" : undefined}>{text}</td>
  );
  return (
    <div class="table" tabIndex={0}>
      <table class="numbers" aria-label={label}>
        <tbody>
          {starts.map((start) => (
            <tr>
              <th scope="row">{start * stride}</th>
              {cells.slice(start, start + PER_ROW).map((text, index) => cell(text, start + index))}
            </tr>
          ))}
        </tbody>
      </table>
      {shown < cells.length && (
        <button type="button" class="link" onClick={() => (limit.value *= 8)}>
          Show more of the {count(cells.length)}
        </button>
      )}
    </div>
  );
}
