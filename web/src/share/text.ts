// The text that users take elsewhere: a command, a bug report, embed snippets. Input stays inert in each.
import type { Diagnostic, Report, Request, Target } from "../compiler/types";
import { type EmbedOptions, PANES } from "../embed/options";

function shellWord(word: string) {
  return /^[\w+,.:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The target as it was compiled for, or as it was asked for if the compiler did not get that far. */
function targetFlags(request: Request, target: Target | null | undefined) {
  const flags = [
    ["mtriple", target?.triple ?? request.triple],
    ["mcpu", target?.processor ?? request.cpu],
    ["mattr", target?.features.join() ?? request.mattr],
    ["amdhsa-code-object-version", request.codeObjectVersion],
  ];
  const given = flags.filter(([, value]) => value).map(([name, value]) => shellWord(`-${name}=${value}`));
  return [...given, `-O${request.optLevel}`].join(" ");
}

export function llcCommand(request: Request, target: Target | null | undefined) {
  return `llc ${targetFlags(request, target)} input.ll -o -`;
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

export interface BugReport {
  link: string;
  version: string;
  request: Request;
  /** Missing if the compiler crashed. */
  report: Report | undefined;
  problems: Diagnostic[];
}

export function bugReport({ link, version, request, report, problems }: BugReport) {
  const parts = [
    `[Open in the gfxc playground](<${link}>)`,
    `**Target** (gfxc ${version})`,
    fenced("text", targetFlags(request, report?.target)),
    "**Input**",
    fenced("llvm", request.source),
  ];
  if (problems.length > 0) parts.push("**Diagnostics**", fenced("text", problems.map(diagnosticText).join("\n")));
  if (report?.assembly) parts.push("**Output**", fenced("asm", report.assembly));
  return `${parts.join("\n\n")}\n`;
}

const escapeText = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const attribute = (name: string, value: string) => `${name}="${escapeText(value).replaceAll('"', "&quot;")}"`;

function optionPairs({ panes, isReadOnly }: EmbedOptions) {
  const pairs: [string, string][] = [["panes", PANES.filter((pane) => panes.includes(pane)).join()]];
  return isReadOnly ? [...pairs, ["readonly", ""] as const] : pairs;
}

export function elementSnippet(base: URL, request: Request, options: EmbedOptions) {
  const settings = {
    triple: request.triple,
    cpu: request.cpu,
    mattr: request.mattr,
    "opt-level": request.optLevel === 2 ? "" : String(request.optLevel),
    "code-object-version": request.codeObjectVersion ? String(request.codeObjectVersion) : "",
  };
  const pairs = [...Object.entries(settings).filter(([, value]) => value), ...optionPairs(options)];
  const attributes = pairs.map(([name, value]) => (value ? attribute(name, value) : name)).join(" ");
  return `<script defer ${attribute("src", new URL("embed.js", base).href)}></script>
<gfxc-playground ${attributes}><pre>
${escapeText(request.source)}</pre></gfxc-playground>
`;
}

export function iframeSnippet(base: URL, fragment: string, request: Request, options: EmbedOptions) {
  const query = optionPairs(options).map(([name, value]) => (value ? `${name}=${value}` : name));
  const source = attribute("src", new URL(`embed.html?${query.join("&")}${fragment}`, base).href);
  return `<iframe ${source} title="gfxc playground" loading="lazy" width="100%" height="520" frameborder="0" allow="clipboard-write"></iframe>
<script defer ${attribute("src", new URL("embed.js", base).href)}></script>
<noscript><pre>
${escapeText(request.source)}</pre></noscript>
`;
}
