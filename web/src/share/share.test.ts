import { expect, test } from "vitest";
import { DEFAULT_REQUEST } from "../document/snapshot";
import { keepFunction } from "./keep-function";
import { type BugReport, bugReport, LONGEST_ISSUE, LONGEST_REPORTED_LINK } from "./report";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}.`).join("\n");

function reportOf(source: string, more: Partial<BugReport> = {}) {
  const blank = { link: "", target: null, problems: [], evidence: [], assembly: source, shown: undefined };
  const selected = { ir: undefined, assembly: undefined };
  return bugReport({ ...blank, version: "1.0", request: { ...DEFAULT_REQUEST, source }, selected, ...more });
}

test.each([
  ["many lines", numbered(20_000)],
  ["one line", "😀".repeat(1_000_000)],
  ["backticks", "`".repeat(30_000)],
  ["blank lines", "\n".repeat(70_000)],
])("a report of %s fits, with a link of any length", (_, text) => {
  const problems = Array(5000).fill({ severity: "error", message: text.slice(0, 98), help: null, location: null });
  for (const length of [0, 3000, LONGEST_REPORTED_LINK, LONGEST_REPORTED_LINK + 1]) {
    const link = "h".repeat(length);
    const report = reportOf(text, {
      link,
      problems,
      evidence: Array.from("abcd", (title) => ({ title, language: "", text })),
    });
    expect(report.length).toBeLessThan(LONGEST_ISSUE);
    expect(report.includes(`(<${link}>)`)).toBe(length > 0 && length <= LONGEST_REPORTED_LINK);
    expect(report.isWellFormed()).toBe(true);
  }
});

test("the lines that matter are those of the error, or else of the function", () => {
  const shown = { irLine: 50_000, lines: [70_000, 70_020] as [number, number] };
  expect(reportOf(numbered(99_000), { shown })).toMatch(/Input.*lines 49,990 to.*line 50000\..*Output.*line 70020\./s);
  const start = { line: 90_000, column: 1 };
  const problems = [{ severity: "error" as const, message: "no", help: null, location: { start, end: start } }];
  expect(reportOf(numbered(99_000), { shown, problems })).toContain("line 90000.");
});

const MODULE = `; RUN: llc -mcpu=gfx942
target triple = "amdgcn-amd-amdhsa"
+%pair = type { i32, %"inner one" }
+%"inner one" = type { float }
-%unused = type { i8 }
+$callee = comdat any
+@table = constant [1 x ptr] [
+  ptr @pointed ]
-@llvm.used = appending global [1 x ptr] [ptr @other]
-define void @other() #1 { call void @root() ret void }
-; Function Attrs: nounwind
define internal void @root() #0 {
  %a = alloca %pair ; not @other }

  call void @callee(ptr @table), !srcloc !1
  call void asm "; @other {", ""()
  ret void
}
+define void @callee(ptr %p) comdat { ret void }
+declare void @"pointed"()
+define void @ticked() { ret void }
+attributes #0 = { nounwind }
-attributes #1 = { noinline }
+!llvm.module.flags = !{!0}
-!annotations = !{!2}
+!0 = !{i32 1, !"flag", i32 1}
+!1 = !{i32 5}
-!2 = !{ptr @other}
`;

test("a function keeps all that it needs, and nothing else", () => {
  const expected = MODULE.replace(/^-.*\n/gm, "")
    .replace(/^\+/gm, "")
    .replace("internal ", "");
  expect(keepFunction(MODULE.replace(/^[-+]/gm, ""), 12, ["ticked"])).toBe(expected);
});
