// The lines at the top of a file that only bring in headers. They are compiled once, and not for each edit.

/** Comments, an `#include <...>`, or a `#define` of one line. */
const PART =
  /\s+|\/\/.*(?<!\\)$|\/\*[\s\S]*?\*\/|(#[ \t]*(?:include[ \t]*[<"][\w./+-]+[>"]|define (?:(?!\/[/*]).)*(?<!\\)(?=$|\/[/*])))/gmy;

/** Reading them again after the precompiled copy changes nothing, so the file itself stays as it is. */
export function preambleOf(text: string) {
  const directives = [...text.matchAll(PART)].flatMap(([, directive]) => directive?.trimEnd() ?? []);
  const last = directives.findLastIndex((directive) => /^#\s*include/.test(directive));
  return `${directives.slice(0, last + 1).join("\n")}\n`;
}
