import { expect, test } from "vitest";
import { readDiagnostics } from "./diagnostics";
import { preambleOf } from "./preamble";

test("the preamble ends with the last include that only comments and definitions come before", () => {
  const cases = [
    ["// a\n/* b\n c */ #include <a.h> // d\n\n#include <b>\nint x;\n#include <c>\n", "#include <a.h>\n#include <b>\n"],
    ["#define A 1 // one\n#include <a>\n#define B 2\n", "#define A 1\n#include <a>\n"],
    ["#define A \\\n 1\n#include <a>\n", "\n"],
    ["#if 0\n#include <a>\n#endif\n", "\n"],
    ["// gone \\\n#include <a>\n", "\n"],
    ["#include <a>\n#include <half", "#include <a>\n"],
  ] as const;
  for (const [text, preamble] of cases) expect(preambleOf(text), text).toBe(preamble);
});

test("an error in a header is shown at the line that leads to it", () => {
  const said = `In file included from input.hip:1:
/rocm/include/a.h:7:3: error: no member named 'x'
input.hip:2:3:{2:3-2:9}: note: in instantiation of 'f'
In file included from input.hip:1:
/rocm/include/a.h:9:1: warning: old
clang: error: unknown argument: '-z'
1 error generated when compiling for gfx942.`;
  const found = readDiagnostics(said, "input.hip", "#include <a.h>\n  f<int>();\n");
  expect(found.map(({ severity, message, location }) => [severity, message, location?.start, location?.end])).toEqual([
    ["error", "no member named 'x' (a.h:7)", { line: 2, column: 3 }, { line: 2, column: 9 }],
    ["warning", "old (a.h:9)", { line: 1, column: 1 }, { line: 1, column: 2 }],
    ["error", "unknown argument: '-z'", undefined, undefined],
  ]);
});
