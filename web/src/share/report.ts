// A bug report in Markdown that always fits in a GitHub issue. The input stays inert in it.
import type { CompiledFunction, Diagnostic, Request, Target } from "../compiler/types";
import { assumptionsOf } from "../session/assumptions";
import { targetFlags } from "../session/command";
import type { Evidence } from "../session/session";
import { count, listOf } from "../text/format";

export const LONGEST_ISSUE = 65_536;
/** The rest is left for the reporter's own words. */
const LONGEST_REPORT = LONGEST_ISSUE - 1500;
/** A longer link would leave no room for the lines that matter. */
export const LONGEST_REPORTED_LINK = 56_000;
const LONGEST_LINE = 2000;
const LINES_BEFORE = 10;

export interface BugReport {
  /** Empty if there is none. */
  link: string;
  version: string;
  request: Request;
  target: Target | null;
  problems: Diagnostic[];
  /** What the open tab has to say. */
  evidence: Evidence[];
  /** Missing unless this very input compiled. */
  assembly: string | undefined;
  shown: Pick<CompiledFunction, "irLine" | "lines"> | undefined;
  /** The first line that the user has selected in each pane. */
  selected: { ir: number | undefined; assembly: number | undefined };
}

export function bugReport({
  link,
  version,
  request,
  target,
  problems,
  evidence,
  assembly,
  shown,
  selected,
}: BugReport) {
  const assumed = assumptionsOf(request);
  const flags = targetFlags(request, target) + (assumed.length > 0 ? `\nassuming ${listOf(assumed)}` : "");
  const head = [
    link && link.length <= LONGEST_REPORTED_LINK
      ? `[Open in the gfxc playground](<${link}>)`
      : "The input is too large for a link here. Attach the file that *Share*, *Save the state* gives: the playground opens it.",
    `**Target** (gfxc ${version})`,
    fenced("text", flags.slice(0, LONGEST_LINE)),
  ].join("\n\n");

  const errorLine = problems.find(({ severity, location }) => severity === "error" && location)?.location?.start.line;
  const sections: Evidence[] = [
    { title: "Diagnostics", language: "text", text: problems.map(diagnosticText).join("\n") },
    ...evidence,
    { title: "Input", language: "llvm", text: request.source, line: errorLine ?? selected.ir ?? shown?.irLine ?? 1 },
    { title: "Output", language: "asm", text: assembly ?? "", line: selected.assembly ?? shown?.lines[0] ?? 1 },
  ].filter(({ text }) => text !== "");

  // The shortest go first, and each leaves to the others what it does not need of its share.
  let room = LONGEST_REPORT - head.length;
  const written = new Map<Evidence, string>();
  for (const section of sections.toSorted((a, b) => a.text.length - b.text.length)) {
    const text = `\n\n${sectionText(section, Math.floor(room / (sections.length - written.size)) - 2)}`;
    written.set(section, text);
    room -= text.length;
  }
  return `${head}${sections.map((section) => written.get(section)).join("")}\n`;
}

function sectionText({ title, language, text, line = 1 }: Evidence, room: number) {
  const whole = text.length <= room ? `**${title}**\n\n${fenced(language, text)}` : null;
  if (whole && whole.length <= room) return whole;
  const lines = text.trimEnd().split("\n");
  // A fence grows with the backticks in the text, so the first try may not fit.
  for (let allowed = room - title.length - 80; allowed > 0; allowed >>= 1) {
    const { first, kept } = excerpt(lines, Math.min(Math.max(line, 1), lines.length), allowed);
    const range = `lines ${count(first)} to ${count(first + kept.length - 1)} of ${count(lines.length)}`;
    const part = `**${title}** (${range})\n\n${fenced(language, kept.join("\n"))}`;
    if (part.length <= room) return part;
  }
  return `**${title}** (left out)`;
}

/** Whole lines, as far as they can be: a few before `line`, and as many after it as fit. */
function excerpt(lines: string[], line: number, room: number) {
  const longest = Math.min(LONGEST_LINE, room - 1);
  const shorten = (text = "") => (text.length > longest ? `${text.slice(0, longest - 1).toWellFormed()}…` : text);
  const kept = [shorten(lines[line - 1])];
  let [first, left] = [line, room - (kept[0]?.length ?? 0)];
  while (first > Math.max(1, line - LINES_BEFORE) && shorten(lines[first - 2]).length < left / 4) {
    kept.unshift(shorten(lines[--first - 1]));
    left -= (kept[0]?.length ?? 0) + 1;
  }
  for (let next = line; next < lines.length && shorten(lines[next]).length < left; next++) {
    kept.push(shorten(lines[next]));
    left -= (kept.at(-1)?.length ?? 0) + 1;
  }
  return { first, kept };
}

/** A code block whose fence is longer than any run of backticks in it. */
function fenced(language: string, text: string) {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function diagnosticText({ severity, message, help, location }: Diagnostic) {
  const place = location ? `input.ll:${location.start.line}:${location.start.column}: ` : "";
  return `${place}${severity}: ${message}${help ? `\n  help: ${help}` : ""}`;
}
