// Reads what clang has printed, under -fno-caret-diagnostics and -fdiagnostics-print-source-range-info.
import type { Diagnostic, Location, Position } from "../compiler/types";

const LINE = /^(?:(.+?):(\d+):(\d+):((?:\{[\d:-]+\})*):? |[\w-]*: )?(?:fatal )?(error|warning|note): (.*)/;
const INCLUDE = /^In file included from (.+?):(\d+):/;
const MOST_NOTES = 3;

/** `text` is that of `file`. What goes wrong in a header is shown at the line that leads there. */
export function readDiagnostics(said: string, file: string, text: string): Diagnostic[] {
  const lines = text.split("\n");
  const found: (Diagnostic & { notes: string[] })[] = [];
  let included: Location | null = null;
  for (const printed of said.split("\n")) {
    const include = INCLUDE.exec(printed);
    if (include?.[1] === file) included = locate(lines, Number(include[2]), 1, "");
    const [, path, line, column, ranges = "", severity, message] = LINE.exec(printed) ?? [];
    if (!severity || !message) continue;
    const own = path === file ? locate(lines, Number(line), Number(column), ranges) : null;
    const where = path && !own ? ` (${path.split("/").at(-1)}:${line})` : "";
    const last = found.at(-1);
    if (severity === "note" && last) {
      last.notes.push(own ? `line ${line}: ${message}` : message + where);
      if (own && (last.location === null || last.location === included)) last.location = own;
    } else {
      const location = own ?? (path ? included : null);
      found.push({
        severity: severity as Diagnostic["severity"],
        message: message + where,
        help: null,
        location,
        notes: [],
      });
    }
  }
  return found.map(({ notes, ...each }) => ({ ...each, help: notes.slice(0, MOST_NOTES).join("; ") || null }));
}

/** The range that holds the place, or else the word there. */
function locate(lines: string[], line: number, column: number, ranges: string): Location {
  // clang counts bytes.
  const position = (line: number, column: number): Position => {
    const before = new TextEncoder().encode(lines[line - 1] ?? "").subarray(0, column - 1);
    return { line, column: [...new TextDecoder().decode(before)].length + 1 };
  };
  const start = position(line, column);
  const word = /^(?:\w+|.?)/u.exec([...(lines[line - 1] ?? "")].slice(start.column - 1).join(""))?.[0] ?? "";
  const range = new RegExp(`\\{${line}:${column}-(\\d+):(\\d+)\\}`).exec(ranges);
  const end = range ? position(Number(range[1]), Number(range[2])) : { line, column: start.column + [...word].length };
  return { start, end };
}
