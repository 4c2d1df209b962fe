// Finds processors by name, alias and product.
import type { Processor } from "../compiler/types";

const namesOf = ({ name, aliases, products }: Processor) => [name, ...aliases, ...products];
const simplify = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
/** Runs of letters and runs of digits. */
const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z]+|\d+/g) ?? [];

/** Those that the user may be in the middle of typing. */
export function matching(processors: Processor[], query: string) {
  const words = query.split(/\s+/).map(simplify);
  const hasAll = (text: string) => words.every((word) => simplify(text).includes(word));
  return processors.filter((processor) => namesOf(processor).some(hasAll));
}

/** The one that the text names beyond doubt. Half of a number names nothing: an RX 560 is no RX 5600. */
export function meant(processors: Processor[], query: string) {
  const words = wordsOf(query);
  if (words.length === 0) return undefined;
  const having = (test: (text: string) => boolean) =>
    matching(processors, query).filter((each) => namesOf(each).some(test));
  const [exact] = having((text) => simplify(text) === simplify(query));
  const partly = having((text) => words.every((word) => wordsOf(text).includes(word)));
  // `gfx11` is the start of many names, and also a whole word of `gfx11-generic`.
  return exact ?? (partly.length === 1 && words[0] !== "gfx" ? partly[0] : undefined);
}
