// The assembly with its filters applied.
import { difference } from "../text/difference";

/** About one function's worth of lines. After an edit, most parts are as they were. */
interface Part {
  assembly: string;
  lineCount: number;
  /** What passes the filters. */
  text: string;
  /** For each line of the text, its number in the part. */
  numbers: number[];
}

// These match at `lastIndex`, so that no line has to be cut out of the text.
const BLOCK_START = /[ \t]+\.(amdgpu_(pal_)?metadata|amd_kernel_code_t)\b/y;
const BLOCK_END = /[ \t]+\.end_(amdgpu_(pal_)?metadata|amd_kernel_code_t)\b/y;
const DIRECTIVE = /[ \t]+\.|\.Lfunc_end|[ \t]*$/my;
/** What comes before a comment. A semicolon in a string starts none. */
const CODE = /^(?:[^;"]+|"(?:[^"\\]|\\.)*"?)*/;

export class Listing {
  /** For each line that is shown, its number in the whole assembly. */
  numbers: number[] = [];
  private parts: Part[] = [];
  private filters = "";

  /** Returns the changes to the text that is shown. They are small, so that the view keeps its place. */
  update(assembly: string, showDirectives: boolean, hideComments: boolean) {
    const [before, filters] = [textsOf(this.parts), `${showDirectives} ${hideComments}`];
    const known = filters === this.filters ? this.parts : [];
    this.filters = filters;
    this.parts = splitAtFunctions(assembly).map((part, index) =>
      known[index]?.assembly === part ? known[index] : filter(part, showDirectives, hideComments),
    );

    this.numbers = [];
    let linesBefore = 0;
    for (const { numbers, lineCount } of this.parts) {
      for (const number of numbers) this.numbers.push(linesBefore + number);
      linesBefore += lineCount;
    }
    return changesBetween(before, textsOf(this.parts));
  }
}

function splitAtFunctions(assembly: string) {
  const parts = [];
  for (let start = 0, end = 0; start < assembly.length; start = end) {
    end = assembly.indexOf("\n.Lfunc_end", start) + 1 || assembly.length;
    parts.push(assembly.slice(start, end));
  }
  return parts;
}

/** Without the last line's end, which an editor would show as one more line. */
function textsOf(parts: Part[]) {
  const last = parts.findLastIndex(({ text }) => text !== "");
  return parts.map(({ text }, index) => (index === last && text.endsWith("\n") ? text.slice(0, -1) : text));
}

function changesBetween(before: string[], after: string[]) {
  if (before.length !== after.length) return [difference(before.join(""), after.join(""))];
  const changes = [];
  let start = 0;
  for (const [index, text] of before.entries()) {
    if (text !== after[index]) {
      const { from, to, insert } = difference(text, after[index] ?? "");
      changes.push({ from: start + from, to: start + to, insert });
    }
    start += text.length;
  }
  return changes;
}

/** A part may be a megabyte, so this copies runs of lines whole. */
function filter(assembly: string, showDirectives: boolean, hideComments: boolean): Part {
  const [pieces, numbers]: [string[], number[]] = [[], []];
  const find = (letter: string, from: number) => (assembly.indexOf(letter, from) + 1 || assembly.length + 1) - 1;
  const isAt = (pattern: RegExp, start: number) => {
    pattern.lastIndex = start;
    return pattern.test(assembly);
  };
  let [inBlock, runStart, semicolon, lineCount] = [false, 0, -1, 0];
  for (let start = 0, end = 0; start < assembly.length; start = end + 1) {
    lineCount++;
    end = find("\n", start);
    const isDirective: boolean = inBlock || isAt(DIRECTIVE, start);
    inBlock ||= isDirective && isAt(BLOCK_START, start);
    if (hideComments && semicolon < start) semicolon = find(";", start);
    const losesComment = hideComments && !inBlock && semicolon < end;
    inBlock &&= !isAt(BLOCK_END, start);

    const code = losesComment ? CODE.exec(assembly.slice(start, end))?.[0].trimEnd() : undefined;
    const isHidden = (isDirective && !showDirectives) || code === "";
    if (!isHidden) numbers.push(lineCount);
    if (!isHidden && !losesComment) continue;
    if (runStart < start) pieces.push(assembly.slice(runStart, start));
    if (!isHidden) pieces.push(`${code}\n`);
    runStart = end + 1;
  }
  return { assembly, lineCount, text: [...pieces, assembly.slice(runStart)].join(""), numbers };
}
