import { expect, test } from "vitest";
import type { Resident } from "../compiler/types";
import { liveAt } from "./live";

test("a shared register counts once, and what is only spilled comes last", () => {
  const values: Resident[] = [
    {
      name: "%spilled",
      irLine: 1,
      stays: [
        [0, 4, 9],
        [4, 9, null],
      ],
    },
    {
      name: "%wide",
      irLine: 2,
      stays: [
        [0, 9, 7],
        [0, 9, 1],
        [0, 9, 0],
        [0, 9, null],
      ],
    },
    { name: "%copy", irLine: 3, stays: [[2, 9, 7]] },
  ];
  const at = (index: number) =>
    liveAt({ file: "vgpr", times: [4, 9], values }, index).map((each) => [each.name, each.spelling, each.spilled]);
  expect(at(0)).toEqual([
    ["%wide", "v[0:1], v7", 1],
    ["%spilled", "", 1],
  ]);
  expect(at(1)).toEqual([]);
});
