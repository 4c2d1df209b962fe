export const hex = (value: number, digits: number) => value.toString(16).padStart(digits, "0");

const THOUSANDS = new Intl.NumberFormat("en-US");

export const count = (value: number) => THOUSANDS.format(value);

export const plural = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A size that may be only a minimum. */
export const size = (value: number, isMinimum: boolean) => `${isMinimum ? "≥ " : ""}${count(value)}`;

/** Such as `a, b and c`. */
export const listOf = (phrases: string[]) => new Intl.ListFormat("en-GB").format(phrases);
