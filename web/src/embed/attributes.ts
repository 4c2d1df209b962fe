// The attributes of <gfxc-playground> that say what it shows, both read and written.
import type { Request } from "../compiler/types";
import { DEFAULT_REQUEST, parseJson, readSnapshot, type Snapshot } from "../document/snapshot";
import { SOURCE } from "../session/source";

const TEXTS = { triple: "triple", cpu: "cpu", mattr: "mattr" } as const;
const NUMBERS = {
  "opt-level": "optLevel",
  "code-object-version": "codeObjectVersion",
  "recursion-depth": "recursionDepth",
  "dynamic-lds": "dynamicLdsBytes",
  "group-size": "groupSize",
} as const;

/** Only those that differ from their defaults, and of the tabs' state only that of the `panes`. The source goes with its IR. */
export function attributesOf({ request, view, parts }: Snapshot, panes: string[]) {
  const settings = Object.entries({ ...TEXTS, ...NUMBERS }).filter(([, key]) => request[key] !== DEFAULT_REQUEST[key]);
  const pairs = settings.map(([name, key]): [string, string] => [name, String(request[key])]);
  const callees = request.indirectCallees?.map((name) => name.replaceAll("%", "%25").replaceAll(",", "%2C"));
  if (callees) pairs.push(["indirect-callees", callees.join()]);
  if (view.function) pairs.push(["function", view.function]);
  // A tab's further parts have its name as their first word.
  const shown = Object.entries(parts).filter(
    ([name]) => name === SOURCE.name || panes.includes(name.split(" ")[0] ?? ""),
  );
  if (shown.length > 0) pairs.push(["state", JSON.stringify(Object.fromEntries(shown))]);
  return pairs;
}

/** `get` gives an attribute's value. `faults` tell of those that could not be read. */
export function readAttributes(source: string, get: (name: string) => string | null) {
  const [request, faults]: [Partial<Request>, string[]] = [{ source }, []];
  for (const [name, key] of Object.entries(TEXTS)) request[key] = get(name) ?? "";
  for (const [name, key] of Object.entries(NUMBERS)) {
    const text = get(name)?.trim();
    if (text && /^\d{1,9}$/.test(text)) request[key] = Number(text);
    else if (text) faults.push(`${name} must be a whole number, not "${text}".`);
  }
  const callees = get("indirect-callees")?.split(",").filter(Boolean);
  request.indirectCallees = callees?.map((name) => name.trim().replace(/%2C|%25/g, decodeURIComponent)) ?? null;
  const parts = parseJson(get("state") ?? "{}");
  if (parts === null) faults.push("state is cut off or garbled. Copy the snippet again.");
  return {
    snapshot: readSnapshot({ request, view: { hideComments: true, function: get("function") }, parts }),
    faults,
  };
}
