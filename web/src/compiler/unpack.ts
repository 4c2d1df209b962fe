// Undoes crate/wasm/src/packed.rs. A function's instructions are decoded when they are first read.
import type { Instruction, Reason, Report } from "./types";

export type PackedReport = [assembly: string | undefined, Uint32Array, rest: string];

const NUMBERS_PER_INSTRUCTION = 3;

export function unpack([assembly, numbers, rest]: PackedReport): Report {
  const [report, reasons]: [Report, Reason[]] = JSON.parse(rest);
  report.assembly = assembly ?? null;

  let end = 0;
  for (const each of report.functions) {
    const [start, length] = [end + 1, numbers[end] ?? 0];
    end = start + length * NUMBERS_PER_INSTRUCTION;
    const instruction = (_: unknown, index: number): Instruction => {
      const at = start + index * NUMBERS_PER_INSTRUCTION;
      const reason = reasons[numbers[at + 2] ?? 0] ?? "selected";
      return { line: numbers[at] ?? 0, irLine: numbers[at + 1] || null, reason, encoding: null };
    };
    defer(each, "instructions", () => Array.from({ length }, instruction));
  }
  return report;
}

/** Once it is read or set, the field is like any other. */
function defer<T, K extends keyof T>(object: T, key: K, make: () => T[K]) {
  const set = (value: T[K]) => Object.defineProperty(object, key, { value, writable: true })[key];
  Object.defineProperty(object, key, { get: () => set(make()), set, configurable: true, enumerable: true });
}
