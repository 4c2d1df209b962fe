import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The program that the variable names, or else the first of `names` on PATH. */
export function findProgram(variable: string, names: string[]) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const found =
    process.env[variable] ?? names.flatMap((name) => folders.map((each) => join(each, name))).find(existsSync);
  if (!found) throw new Error(`there is no ${names[0]} on PATH: install it, or set ${variable}`);
  return found;
}
