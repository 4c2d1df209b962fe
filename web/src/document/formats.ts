// A snapshot as a link holds it, and as a file does. Every released form of either must go on opening.
import * as v from "valibot";
import type { LinkState, View } from "../compiler/types";
import { type Fields, type Origin, parseJson, readSnapshot, type Snapshot } from "./snapshot";

/** The fields for which the link's view has keys of its own, the part that owns each, and its default. */
const OWN_KEYS = {
  pass: ["pipeline", 0],
  baseline: ["compare", null],
  launch: ["run", null],
  listing: ["check", ""],
  codeObject: ["check", ""],
} as const satisfies Partial<Record<keyof View, [string, unknown]>>;

export function toLink({ request, view, parts }: Snapshot, version: string, outputHash: number | null): LinkState {
  const [own, rest]: [Fields, Record<string, Fields>] = [{}, { ...parts }];
  for (const [key, [name, absent]] of Object.entries(OWN_KEYS)) {
    const { [key]: value = absent, ...others } = rest[name] ?? {};
    [own[key], rest[name]] = [value, others];
  }
  const used = Object.entries(rest).filter(([, fields]) => Object.keys(fields).length > 0);
  const asJson = Object.fromEntries(used.map(([name, fields]) => [name, JSON.stringify(fields)]));
  return { request, view: { ...view, ...own, parts: asJson } as View, version, outputHash };
}

export function fromLink({ request, view, version, outputHash }: LinkState): Snapshot {
  const stored = Object.entries(view.parts ?? {}).map(([name, json]) => [name, parseJson(json)]);
  const origin = outputHash === null ? null : { version, outputHash };
  const snapshot = readSnapshot({ request, view, parts: Object.fromEntries(stored), origin });
  const { parts } = snapshot;
  for (const [key, [name, absent]] of Object.entries(OWN_KEYS)) {
    const value = view[key as keyof typeof OWN_KEYS];
    if (value !== absent) parts[name] = { ...parts[name], [key]: value };
  }
  if (stored.length > 0) return snapshot;

  // Without parts, as from 0.1.0, the selection stands for the marks, and the Run tab's form names its own function.
  const lines = view.assemblyLines ?? view.irLines;
  if (lines) parts.marks = { pane: view.assemblyLines ? "assembly" : "ir", range: lines };
  if (view.tab === "run" && view.launch) snapshot.view.function = view.launch.function;
  return snapshot;
}

const FILE_FORMAT = 1;

export const toFile = (snapshot: Snapshot, origin: Origin | null) =>
  `${JSON.stringify({ gfxcState: FILE_FORMAT, ...snapshot, origin }, null, 1)}\n`;

export const isStateFile = (text: string) => /^\s*\{/.test(text) && text.includes('"gfxcState"');

/** Gives the reason if it cannot be read. */
export function fromFile(text: string): Snapshot | string {
  const data = parseJson(text);
  if (!v.is(v.object({ gfxcState: v.number(), request: v.object({ source: v.string() }) }), data)) {
    return "it is a saved state that is cut off or garbled";
  }
  return data.gfxcState > FILE_FORMAT ? "it was saved by a newer version of gfxc" : readSnapshot(data);
}
