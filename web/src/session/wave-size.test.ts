import { expect, test } from "vitest";
import { DEFAULT_REQUEST } from "../document/snapshot";
import { settleWaveSize, withWaveSize } from "./wave-size";

const settle = (source: string, mattr: string, cpu = "") => settleWaveSize({ ...DEFAULT_REQUEST, source, mattr, cpu });
const attribute = (list: string) => `define void @f() "target-features"="${list}" {} ; +wavefrontsize32`;

test("the choice replaces the IR's size, and nothing else", () => {
  const source = attribute("+dpp,+wavefrontsize32,-wavefrontsize64");
  expect(settle(source, "+wavefrontsize64").source).toBe(attribute("+dpp,+wavefrontsize64,-wavefrontsize32"));
  for (const mattr of ["", "+xnack", "+wavefrontsize32", "+wavefrontsize32,+wavefrontsize64"]) {
    expect(settle(source, mattr)).toMatchObject({ source, mattr });
  }
});

test("the RUN line's other features stay, until a processor or other features are chosen", () => {
  const source = `; RUN: llc -mcpu=gfx1010 \\\n; RUN:   -mattr=+xnack,+wavefrontsize32 < %s | FileCheck\n${attribute("")}`;
  expect(settle(source, "+wavefrontsize64").mattr).toBe("+xnack,+wavefrontsize64");
  expect(settle(source, "+wavefrontsize64", "gfx1100").mattr).toBe("+wavefrontsize64");
  expect(settle(source, "+cumode,+wavefrontsize64").mattr).toBe("+cumode,+wavefrontsize64");
  expect(withWaveSize(" +cumode, +wavefrontsize64,", "32")).toBe("+cumode,+wavefrontsize32");
});
