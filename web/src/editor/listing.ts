// The assembly with its filters applied.

export interface Listing {
  text: string;
  /** For each line of the text, its number in the whole assembly. */
  numbers: number[];
}

const METADATA_START = /^\s+\.amdgpu_(pal_)?metadata\b/;
const METADATA_END = /^\s+\.end_amdgpu_(pal_)?metadata\b/;
const KERNEL_CODE_START = /^\s+\.amd_kernel_code_t\b/;
const KERNEL_CODE_END = /^\s+\.end_amd_kernel_code_t\b/;
const DIRECTIVE = /^(\s+\.|\.Lfunc_end|\s*$)/;
/** What comes before a comment. A semicolon in a string starts none. */
const CODE = /^(?:[^;"]+|"(?:[^"\\]|\\.)*"?)*/;

export function filterAssembly(assembly: string, showDirectives: boolean, hideComments: boolean): Listing {
  const [lines, numbers]: [string[], number[]] = [[], []];
  let inBlock = false;
  for (const [index, line] of assembly.replace(/\n$/, "").split("\n").entries()) {
    inBlock ||= METADATA_START.test(line) || KERNEL_CODE_START.test(line);
    const text = hideComments && !inBlock && line.includes(";") ? (CODE.exec(line)?.[0].trimEnd() ?? "") : line;
    const isHidden = (!showDirectives && (inBlock || DIRECTIVE.test(line))) || (text === "" && line !== "");
    inBlock &&= !METADATA_END.test(line) && !KERNEL_CODE_END.test(line);
    if (isHidden) continue;
    lines.push(text);
    numbers.push(index + 1);
  }
  return { text: lines.join("\n"), numbers };
}

/** The index of the first number that is at least `wanted`. */
export function firstAtLeast(numbers: number[], wanted: number) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] ?? 0) < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One change from `before` to `after` that leaves their common ends alone, so that the view keeps its place. */
export function difference(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before[before.length - 1 - end] === after[after.length - 1 - end]) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
