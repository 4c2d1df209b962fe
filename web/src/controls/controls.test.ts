import { expect, test } from "vitest";
import { matching, meant } from "./processors";
import { readWholeNumber } from "./whole-number";

const PROCESSORS = Object.entries({
  gfx90a: ["MI250X"],
  gfx90c: [],
  gfx942: ["MI300X", "MI300A"],
  gfx1010: ["RX 5600 XT"],
  gfx1100: ["RX 7900 XTX"],
  "gfx11-generic": [],
}).map(([name, products]) => ({ name, products, aliases: [], hasWave32: false }));

test.each([
  ["GFX942", "gfx942"],
  ["mi 300 x", "gfx942"],
  ["MI300", "gfx942"],
  ["7900 xtx", "gfx1100"],
  ["RX 560", undefined],
  ["gfx90", undefined],
  ["gfx11", undefined],
  ["RX", undefined],
  [" ", undefined],
])("%j means %s", (query, name) => expect(meant(PROCESSORS, query)?.name).toBe(name));

test("the list offers what may be half typed", () => {
  expect(matching(PROCESSORS, "RX 560").map(({ name }) => name)).toEqual(["gfx1010"]);
});

test("only a whole number within the limit is one", () => {
  const read = (text: string) => readWholeNumber(text, 100_000);
  expect(["", " 8 ", "74,224"].map(read)).toEqual([0, 8, 74_224]);
  expect(["2.5", "2,5", "-1", "1e3", "100001", "x"].map(read)).toEqual(Array(6).fill(null));
});
