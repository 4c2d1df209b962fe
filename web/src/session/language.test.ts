import { expect, test } from "vitest";
import { callsLibrary, languageOf, processorIn } from "./language";

test("a text's language is known by its words, but not by those in a comment of IR", () => {
  const cases = [
    ["template <int N>\n__global__ void k() {}", "hip"],
    ["#include <hip/hip_runtime.h>", "hip"],
    ["__kernel void k(__global int *p) {}", "opencl"],
    ["kernel __attribute__((reqd_work_group_size(64, 1, 1)))\nvoid k() {}", "opencl"],
    ["int f() { return get_global_id(0); }", "opencl"],
    ["; __global__ void k()\ndefine void @k() {", "ir"],
    ["; __global__ void k()\ndefin", null],
    ["// kernel void k()\n\tv_mov_b32 v0, 0", "ir"],
    ["int f(int x) { return x; }", null],
  ] as const;
  for (const [text, language] of cases) expect(languageOf(text), text).toBe(language);
});

test("the last processor in the flags counts", () => {
  expect(processorIn("-mcpu=gfx900 -DX --offload-arch=gfx90a:xnack-")).toBe("gfx90a:xnack-");
  expect(processorIn("-DX=-mcpu=gfx900")).toBe("");
});

test("the library is offered for its own names, and for C++'s only in OpenCL", () => {
  expect(callsLibrary("declare float @__ocml_sin_f32(float)")).toBe(true);
  expect(callsLibrary("declare i64 @_Z13get_global_idj(i32)")).toBe(true);
  expect(callsLibrary("declare void @_Z3foov()")).toBe(false);
  expect(callsLibrary("define float @__ocml_sin_f32(float %x) {")).toBe(false);
});
