// A draft as it is stored.
import { parseJson, readSnapshot, type Snapshot } from "../document/snapshot";

/** What the list shows. */
export interface Summary {
  id: string;
  /** Made from the text. It serves until the user gives a name. */
  title: string;
  characters: number;
  /** When it was last typed in, in milliseconds since 1970. */
  time: number;
  /** If not, it is only kept because the browser's history could not hold it. */
  isTyped: boolean;
}

export interface Content {
  /** Each content that a draft has had has its own. */
  revision: string;
  /** The IR, and all the rest as JSON. */
  texts: [string, string];
}

export const NO_CONTENT: Content = { revision: "", texts: ["", ""] };

export const newId = () => Date.now().toString(36) + Math.random().toString(36).slice(2);

export function contentOf(snapshot: Snapshot): Content {
  const { source, ...request } = snapshot.request;
  return { revision: newId(), texts: [source, JSON.stringify({ ...snapshot, request })] };
}

export function snapshotOf({ texts: [source, rest] }: Content): Snapshot {
  const snapshot = readSnapshot(parseJson(rest));
  return { ...snapshot, request: { ...snapshot.request, source } };
}

/** A function of IR, or a kernel of HIP or OpenCL. */
const FUNCTION = /^[ \t]*(?:define [^@\n]*(@(?:"[^"\n]*"|[-\w$.]+))|(?:__global__|(?:__)?kernel) void (\w+))/gm;

export function titleOf(source: string) {
  const names = [];
  for (const [, inIr, inSource] of source.matchAll(FUNCTION)) {
    if (names.push(inIr ?? inSource) > 3) break;
  }
  const title = names.length > 3 ? `${names.slice(0, 3).join(", ")}, …` : names.join(", ");
  return (title || /\S.*/.exec(source)?.[0] || "Empty").slice(0, 100);
}
