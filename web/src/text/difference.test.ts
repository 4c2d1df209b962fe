import { expect, test } from "vitest";
import { difference } from "./difference";

const LENGTHS = [0, 1, 15, 16, 17, 4095, 65_536, 70_001];

test("it leaves common ends of any length alone", () => {
  for (const from of LENGTHS) {
    for (const rest of LENGTHS) {
      const within = (middle: string) => "a".repeat(from) + middle + "z".repeat(rest);
      expect(difference(within("old"), within("newer"))).toEqual({ from, to: from + 3, insert: "newer" });
    }
  }
});

test("the common ends do not overlap", () => {
  for (const length of LENGTHS) {
    const text = "a".repeat(length);
    expect(difference(text, text)).toEqual({ from: length, to: length, insert: "" });
    expect(difference(text, `${text}a`)).toEqual({ from: length, to: length, insert: "a" });
    expect(difference(`${text}a`, text)).toEqual({ from: length, to: length + 1, insert: "" });
  }
});
