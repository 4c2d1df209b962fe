// The state of one tab or pane. It is part of the document, so links, drafts and files hold it, and it outlasts the
// components that show it.
import { untracked } from "@preact/signals";
import * as v from "valibot";
import type { Doc, Typing } from "./document";
import type { Fields } from "./snapshot";

export interface Part<State> {
  name: string;
  of(doc: Doc): State;
  set(doc: Doc, change: Partial<State>, typing?: Typing): void;
}

const isSame = (a: unknown, b: unknown) =>
  a === b || (typeof a === "object" && JSON.stringify(a) === JSON.stringify(b));

/** Links store the name and the keys, so neither can change. Each entry needs a fallback. */
export function definePart<Entries extends v.ObjectEntries>(name: string, entries: Entries) {
  const schema = v.object(entries);
  type State = v.InferOutput<typeof schema>;
  const defaults = v.parse(schema, {});
  // A field that a change leaves alone stays the same object, so that what depends on it is not worked out again.
  const states = new WeakMap<Fields, State>();
  const of = (doc: Doc) => {
    const stored = doc.part(name);
    if (!stored) return defaults;
    const state = states.get(stored) ?? v.parse(schema, stored);
    states.set(stored, state);
    return state;
  };
  const set = (doc: Doc, change: Partial<State>, typing?: Typing) => {
    const old = untracked(() => of(doc));
    if (Object.entries(change).every(([key, value]) => isSame((old as Fields)[key], value))) return;
    const state = { ...old, ...change };
    const stored = Object.fromEntries(
      Object.entries(state).filter(([key, value]) => !isSame((defaults as Fields)[key], value)),
    );
    states.set(stored, state);
    doc.setPart(name, stored, typing);
  };
  return { name, of, set } satisfies Part<State>;
}
