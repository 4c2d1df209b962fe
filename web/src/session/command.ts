// The request as flags for a shell. The input's words stay inert.
import type { Request, Target } from "../compiler/types";

export function shellWord(word: string) {
  return /^[\w+,.:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The target as it was found, or as it was asked for if it could not be. */
export function targetFlags(request: Request, target: Target | null) {
  const flags = [
    ["mtriple", target?.triple ?? request.triple],
    ["mcpu", target?.processor ?? request.cpu],
    ["mattr", target?.features.join() ?? request.mattr],
    ["amdhsa-code-object-version", request.codeObjectVersion],
  ];
  const given = flags.filter(([, value]) => value).map(([name, value]) => shellWord(`-${name}=${value}`));
  return [...given, `-O${request.optLevel}`].join(" ");
}

export const llcCommand = (request: Request, target: Target | null) =>
  `llc ${targetFlags(request, target)} input.ll -o -`;
