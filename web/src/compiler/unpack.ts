// Undoes crate/wasm/src/packed.rs. The bulky fields of a report are decoded when they are first read.
import type { Argument, Instruction, Metadata, Reason, Register, Report } from "./types";

export type PackedReport = [assembly: string | undefined, Uint32Array, forTheDriver: Uint8Array, rest: string];

const NUMBERS_PER_INSTRUCTION = 3;

export function unpack([assembly, numbers, forTheDriver, rest]: PackedReport): Report {
  const [report, reasons]: [Report, Reason[]] = JSON.parse(rest);
  report.assembly = assembly ?? null;

  let decoded: [Metadata | null, [Argument[], Register[]][]] | undefined;
  const decode = () => (decoded ??= JSON.parse(new TextDecoder().decode(forTheDriver)) as NonNullable<typeof decoded>);
  defer(report, "metadata", () => decode()[0]);

  let end = 0;
  for (const [index, each] of report.functions.entries()) {
    const [start, length] = [end + 1, numbers[end] ?? 0];
    end = start + length * NUMBERS_PER_INSTRUCTION;
    const instruction = (_: unknown, index: number): Instruction => {
      const at = start + index * NUMBERS_PER_INSTRUCTION;
      const reason = reasons[numbers[at + 2] ?? 0] ?? "selected";
      return { line: numbers[at] ?? 0, irLine: numbers[at + 1] || null, reason, encoding: null };
    };
    defer(each, "instructions", () => Array.from({ length }, instruction));
    defer(each, "arguments", () => decode()[1][index]?.[0] ?? []);
    defer(each, "registers", () => decode()[1][index]?.[1] ?? []);
  }
  return report;
}

/** Once it is read or set, the field is like any other. */
function defer<T, K extends keyof T>(object: T, key: K, make: () => T[K]) {
  const set = (value: T[K]) => Object.defineProperty(object, key, { value, writable: true })[key];
  Object.defineProperty(object, key, { get: () => set(make()), set, configurable: true, enumerable: true });
}
