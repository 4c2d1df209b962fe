import type { FunctionKind } from "../compiler/types";

export const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");

const THOUSANDS = new Intl.NumberFormat("en-US");

export const count = (value: number) => THOUSANDS.format(value);

export const plural = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A size that may be only a minimum. */
export const size = (value: number, isMinimum: boolean) => `${isMinimum ? "≥ " : ""}${count(value)}`;

export const FUNCTION_KINDS: Record<FunctionKind, string> = {
  kernel: "kernel",
  ps: "pixel shader",
  vs: "vertex shader",
  gs: "geometry shader",
  es: "export shader",
  hs: "hull shader",
  ls: "local shader",
  cs: "compute shader",
  callable: "function",
};
