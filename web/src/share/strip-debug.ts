// Removes debug information from IR text, which is often most of a link.

const DEFINITION = /^!(\d+) = (?:distinct )?(.*)/;
const DEBUG_LINE = /^\s*(#dbg_|(tail )?call void @llvm\.dbg\.|declare .*@llvm\.dbg\.|!llvm\.dbg\.cu\b)/;
/** Strings come first in each pattern, so that nothing inside one is taken for a reference. */
const ATTACHMENT = /("[^"]*")|,? !(?:dbg|DIAssignID|heapallocsite) !\d+/g;
const REFERENCE = /("[^"]*")|(, )?!(\d+)\b/g;

export const hasDebugInformation = (source: string) => source.includes("!DICompileUnit(");

export function stripDebugInformation(source: string) {
  const lines = source.split("\n").filter((line) => !DEBUG_LINE.test(line));
  const isDebugNode = (line: string) => /^!(DI|GenericDI)/.test(DEFINITION.exec(line)?.[2] ?? "");
  const debugNodes = new Set(lines.filter(isDebugNode).map((line) => DEFINITION.exec(line)?.[1]));
  const strip = (line: string) =>
    line
      .replace(ATTACHMENT, (_, string) => string ?? "")
      // A loop's node lists its source locations among its properties.
      .replace(REFERENCE, (whole, _, comma, id) => (!debugNodes.has(id) ? whole : comma ? "" : "null"));
  const kept = lines.filter((line) => !isDebugNode(line)).map(strip);

  const definitions = new Map(kept.map((line) => [DEFINITION.exec(line)?.[1], line]));
  const references = (line: string) => [...line.matchAll(REFERENCE)].flatMap((match) => match[3] ?? []);
  const used = new Set(kept.filter((line) => !DEFINITION.test(line)).flatMap(references));
  // A set's iterator visits what is added along the way.
  for (const id of used) for (const other of references(definitions.get(id) ?? "")) used.add(other);
  const isUsed = (id: string | undefined) => id === undefined || used.has(id);
  return kept.filter((line) => isUsed(DEFINITION.exec(line)?.[1])).join("\n");
}
