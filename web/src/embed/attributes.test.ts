import { expect, test } from "vitest";
import { readSnapshot } from "../document/snapshot";
import { attributesOf, readAttributes } from "./attributes";

test("an element's attributes bring back the request, the function and the state of its panes", () => {
  const request = {
    source: "ir",
    cpu: "gfx942",
    optLevel: 0,
    recursionDepth: 3,
    groupSize: 64,
    indirectCallees: ["a,b", "%2C"],
  };
  const parts = { run: { isStepping: true }, "run stepper": { lane: 2 } };
  const snapshot = readSnapshot({ request, view: { function: "k", hideComments: true }, parts });
  const attributes = new Map(attributesOf({ ...snapshot, parts: { ...parts, check: { listing: "unseen" } } }, ["run"]));
  expect(readAttributes("ir", (name) => attributes.get(name) ?? null)).toEqual({ snapshot, faults: [] });
});
