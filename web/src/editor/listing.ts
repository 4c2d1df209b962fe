// The assembly with its filters applied.

export interface Listing {
  text: string;
  /** For each line of the text, its number in the whole assembly. */
  numbers: number[];
}

// These match at `lastIndex`, so that no line has to be cut out of the text.
const BLOCK_START = /[ \t]+\.(amdgpu_(pal_)?metadata|amd_kernel_code_t)\b/y;
const BLOCK_END = /[ \t]+\.end_(amdgpu_(pal_)?metadata|amd_kernel_code_t)\b/y;
const DIRECTIVE = /[ \t]+\.|\.Lfunc_end|[ \t]*$/my;
/** What comes before a comment. A semicolon in a string starts none. */
const CODE = /^(?:[^;"]+|"(?:[^"\\]|\\.)*"?)*/;

/** It runs on each edit, over what may be a megabyte, so it copies runs of lines whole. */
export function filterAssembly(assembly: string, showDirectives: boolean, hideComments: boolean): Listing {
  const [pieces, numbers]: [string[], number[]] = [[], []];
  const find = (letter: string, from: number) => (assembly.indexOf(letter, from) + 1 || assembly.length + 1) - 1;
  const isAt = (pattern: RegExp, start: number) => {
    pattern.lastIndex = start;
    return pattern.test(assembly);
  };
  let [inBlock, runStart, semicolon] = [false, 0, -1];
  for (let start = 0, end = 0, number = 1; start < assembly.length; start = end + 1, number++) {
    end = find("\n", start);
    const isDirective: boolean = inBlock || isAt(DIRECTIVE, start);
    inBlock ||= isDirective && isAt(BLOCK_START, start);
    if (hideComments && semicolon < start) semicolon = find(";", start);
    const losesComment = hideComments && !inBlock && semicolon < end;
    inBlock &&= !isAt(BLOCK_END, start);

    const code = losesComment ? CODE.exec(assembly.slice(start, end))?.[0].trimEnd() : undefined;
    const isHidden = (isDirective && !showDirectives) || code === "";
    if (!isHidden) numbers.push(number);
    if (!isHidden && !losesComment) continue;
    if (runStart < start) pieces.push(assembly.slice(runStart, start));
    if (!isHidden) pieces.push(`${code}\n`);
    runStart = end + 1;
  }
  const text = [...pieces, assembly.slice(runStart)].join("");
  return { text: text.endsWith("\n") ? text.slice(0, -1) : text, numbers };
}

/** The index of the first item that passes `test`, given that all those after it do. */
export function firstWhere<Item>(items: Item[], test: (item: Item) => boolean) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const firstAtLeast = (numbers: number[], wanted: number) => firstWhere(numbers, (number) => number >= wanted);

/** One change from `before` to `after` that leaves their common ends alone, so that the view keeps its place. */
export function difference(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  const STRIDE = 4096;
  const agree = (ours: number, theirs: number) =>
    before.slice(ours, ours + STRIDE) === after.slice(theirs, theirs + STRIDE);
  while (start + STRIDE <= shorter && agree(start, start)) start += STRIDE;
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end + STRIDE <= shorter && agree(before.length - end - STRIDE, after.length - end - STRIDE))
    end += STRIDE;
  while (start + end < shorter && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
