import { expect, test } from "vitest";
import type { Signature } from "../compiler/workbench-types";
import { editsOf, formOf } from "./launch";

function signatureOf(parameters: Record<string, string>) {
  const entries = Object.entries(parameters);
  const suggestions = entries.map(([, element]) => ({ kind: "buffer", element, numbers: "0..64" }));
  return {
    isKernel: true,
    parameters: entries.map(([name]) => ({ name, irType: "ptr", kinds: ["buffer"] })),
    suggested: { function: "k", groups: "1", groupSize: "64", dynamicLds: "0", arguments: suggestions },
  } as Signature;
}

const before = signatureOf({ "%a": "f32", "%b": "f32" });
const typed = {
  ...before.suggested,
  groups: "2",
  arguments: before.suggested.arguments.with(1, { kind: "buffer", element: "f16", numbers: "7" }),
};
const edits = editsOf(before, typed);

test("typed numbers follow their parameter's name, and a chosen type lasts while the IR's does", () => {
  expect(formOf(before, edits)).toEqual(typed);
  expect(formOf(signatureOf({ "%b": "i32", "%new": "u8" }), edits)).toMatchObject({
    groups: "2",
    arguments: [
      { element: "i32", numbers: "7" },
      { element: "u8", numbers: "0..64" },
    ],
  });
});

test("the numbers of a parameter that is gone come back with it", () => {
  const meanwhile = signatureOf({ "%a": "f32" });
  expect(formOf(before, editsOf(meanwhile, formOf(meanwhile, edits), edits))).toEqual(typed);
});
