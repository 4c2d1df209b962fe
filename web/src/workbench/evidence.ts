// What the Check tab adds to a bug report: the verdicts, the first difference and the code that was checked.
import type { Failure } from "../compiler/jobs";
import type { Examination } from "../compiler/workbench-types";
import type { Evidence } from "../session/session";

type Theirs = Record<"listing" | "maker" | "command", string>;

export function evidenceOf(theirs: Theirs, found: Examination | undefined, failure: Failure | null): Evidence[] {
  const { listing, maker, command } = theirs;
  const made = maker ? [{ title: "The code was made by", language: "text", text: `${maker}\n${command}` }] : [];
  return [...made, ...findings(listing, found, failure)];
}

function findings(listing: string, found: Examination | undefined, failure: Failure | null): Evidence[] {
  const text = found?.text ?? listing;
  if (text.trim() === "") return [];
  const code = { title: "Checked code", language: "asm", text };
  if (!found) return [{ title: "Verdict", language: "text", text: failure?.message || "There is none yet." }, code];

  const verdicts = found.functions.map(
    ({ name, finding, coverage }) =>
      `@${name}: ${finding.verdict}${finding.verdict === "skipped" ? `: ${finding.why}` : ""}${finding.verdict === "agree" ? `, ${coverage.percent}% covered` : ""}`,
  );
  const verdict = {
    title: "Verdict",
    language: "text",
    text: [`checked as ${found.processor}`, ...verdicts].join("\n"),
  };
  const first = found.functions.find(({ finding }) => finding.verdict === "differ");
  if (first?.finding.verdict !== "differ") return [verdict, code];

  const { what, stop, launch, blamed } = first.finding;
  const lines = text.split("\n");
  const breach = first.breaches[0]?.line;
  const culprits = stop?.line ? [stop.line] : blamed.length > 0 || !breach ? blamed : [breach];
  const place = culprits.map((line) => `\nline ${line}: ${lines[line - 1]?.trim()}`).join("");
  return [
    verdict,
    { title: "First difference", language: "text", text: `@${first.name}: ${what}${place}` },
    { ...code, line: culprits[0] ?? lines.findIndex((line) => line.startsWith(`${first.name}:`)) + 1 },
    ...(launch ? [{ title: "Its inputs, for `gfxc check --launch`", language: "json", text: launch }] : []),
  ];
}
