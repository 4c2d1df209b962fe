// All that the user has given, as plain data. Links, drafts and files come from outside, so each is read through these
// schemas, and what does not fit gives way to its default.
import * as v from "valibot";
import type { Request } from "../compiler/types";

const wholeNumber = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 32 - 1));

/** Schemas of fields, each with its default. */
export const field = {
  text: v.fallback(v.string(), ""),
  flag: v.fallback(v.boolean(), false),
  count: v.fallback(wholeNumber, 0),
  lines: v.fallback(v.array(wholeNumber), []),
  range: v.fallback(v.nullable(v.tuple([wholeNumber, wholeNumber])), null),
  /** The first is the default. */
  oneOf: <const Names extends readonly [string, ...string[]]>(names: Names) => v.fallback(v.picklist(names), names[0]),
  orNull: <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.nullable(schema), null),
};

const upTo = (most: number, fallback: number) => v.fallback(v.pipe(wholeNumber, v.maxValue(most)), fallback);

export const REQUEST: v.GenericSchema<unknown, Request> = v.object({
  source: field.text,
  triple: field.text,
  cpu: field.text,
  mattr: field.text,
  optLevel: upTo(3, 2),
  fileType: field.oneOf(["asm"]),
  codeObjectVersion: upTo(255, 0),
  encodings: field.flag,
  recursionDepth: field.count,
  indirectCallees: field.orNull(v.array(v.string())),
  dynamicLdsBytes: field.count,
  groupSize: field.count,
  explain: field.text,
  explainPasses: field.flag,
});

/** What all tabs and panes share. `View` in compiler/types.ts describes the fields. */
const VIEW = v.object({
  tab: v.fallback(v.string(), "frames"),
  irLines: field.range,
  assemblyLines: field.range,
  showDirectives: field.flag,
  hideComments: field.flag,
  function: field.text,
});

export type SharedView = v.InferOutput<typeof VIEW>;
export type Fields = Record<string, unknown>;

/** Who saw which output for this request. */
export interface Origin {
  version: string;
  outputHash: number;
}

export interface Snapshot {
  request: Request;
  view: SharedView;
  /** What each tab or pane keeps for itself, by its name. See part.ts. */
  parts: Record<string, Fields>;
  origin: Origin | null;
}

export const DEFAULT_REQUEST: Request = v.parse(REQUEST, {});

const SNAPSHOT = v.object({
  request: v.fallback(REQUEST, v.parse(REQUEST, {})),
  view: v.fallback(VIEW, v.parse(VIEW, {})),
  parts: v.fallback(v.record(v.string(), v.fallback(v.record(v.string(), v.unknown()), {})), {}),
  origin: field.orNull(v.object({ version: v.string(), outputHash: wholeNumber })),
});

export const readSnapshot = (data: unknown): Snapshot => v.parse(SNAPSHOT, v.is(v.object({}), data) ? data : {});

export function parseJson(text: string | null | undefined): unknown {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}

/** About how many characters it holds: those of the IR, and of the texts that tabs keep. */
export function sizeOf({ request, parts }: Snapshot) {
  const lengthOf = (value: unknown): number => {
    if (typeof value === "string") return value.length;
    return typeof value === "object" && value ? Object.values(value).reduce((sum, each) => sum + lengthOf(each), 0) : 4;
  };
  return request.source.length + lengthOf(parts);
}
