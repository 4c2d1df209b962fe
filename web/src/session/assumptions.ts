// What the user has told us about calls and launches. It belongs to one module, and no view may use it unseen.
import type { Request } from "../compiler/types";
import { count } from "../text/format";

export const NO_ASSUMPTIONS = {
  recursionDepth: 0,
  indirectCallees: null,
  dynamicLdsBytes: 0,
  groupSize: 0,
} satisfies Partial<Request>;

/** A phrase for each that is made. */
export function assumptionsOf({ recursionDepth, indirectCallees, dynamicLdsBytes, groupSize }: Request) {
  const callees = indirectCallees?.map((name) => `@${name}`).join(", ") || "nothing";
  return [
    recursionDepth > 0 && `a recursion depth of ${recursionDepth}`,
    indirectCallees && `pointers that reach only ${callees}`,
    dynamicLdsBytes > 0 && `${count(dynamicLdsBytes)} bytes of dynamic LDS`,
    groupSize > 0 && `groups of ${count(groupSize)}`,
  ].filter((phrase) => typeof phrase === "string");
}
