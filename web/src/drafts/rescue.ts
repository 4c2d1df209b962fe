// A page that is closing cannot wait for IndexedDB. Local storage takes a write at once but has little room, so it gets
// a note of how the draft differs from each content that the database may turn out to hold.
import { parseJson } from "../document/snapshot";
import { applyDifference, type Difference, difference } from "../text/difference";
import type { Content, Summary } from "./record";

export interface Note {
  summary: Summary;
  revision: string;
  patches: { base: string; changes: [Difference, Difference] }[];
}

/** `bases` come oldest first. Returns whether there was room. */
export function writeNote(prefix: string, summary: Summary, { revision, texts }: Content, bases: Content[]) {
  const patches = bases.map((base): Note["patches"][number] => ({
    base: base.revision,
    changes: [difference(base.texts[0], texts[0]), difference(base.texts[1], texts[1])],
  }));
  for (; patches.length > 0; patches.shift()) {
    try {
      localStorage.setItem(prefix + summary.id, JSON.stringify({ summary, revision, patches } satisfies Note));
      return true;
    } catch {
      // The patch for the oldest base is the largest.
    }
  }
  return false;
}

/** Null if the database has moved on since, as when it took the draft after all. */
export function applyNote({ revision, patches }: Note, stored: Content): Content | null {
  const changes = patches.find(({ base }) => base === stored.revision)?.changes;
  if (!changes) return null;
  return {
    revision,
    texts: [applyDifference(stored.texts[0], changes[0]), applyDifference(stored.texts[1], changes[1])],
  };
}

/** The JSON under each key that passes the test. Nothing, where local storage is turned off. */
export function storedItems(test: (key: string) => boolean): [key: string, value: unknown][] {
  try {
    const keys = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
    return keys.filter(test).map((key) => [key, parseJson(localStorage.getItem(key))]);
  } catch {
    return [];
  }
}
