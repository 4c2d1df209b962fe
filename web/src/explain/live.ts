// The values that are live at one instruction, from the stays that an explanation lists.
import type { Pressure } from "../compiler/types";

export interface Live {
  name: string;
  irLine: number | null;
  /** Their numbers, and the same as in `v[0:3], v7`. */
  registers: number[];
  spelling: string;
  /** Its dwords that are in no register. */
  spilled: number;
}

/** In the order of their registers, and then those that have none. */
export function liveAt({ file, times, values }: Pick<Pressure, "file" | "times" | "values">, instruction: number) {
  const [time, taken] = [times[instruction] ?? -1, new Set<number>()];
  const live = values.flatMap(({ name, irLine, stays }): Live[] => {
    const places = stays.filter(([start, end]) => start <= time && time < end).map((stay) => stay[2]);
    // A value and its copy may share a register, which counts once.
    const registers = places.flatMap((place) => (place === null || taken.has(place) || !taken.add(place) ? [] : place));
    const spilled = places.filter((place) => place === null).length;
    registers.sort((a, b) => a - b);
    return registers.length + spilled > 0
      ? [{ name, irLine, registers, spelling: spell(file, registers), spilled }]
      : [];
  });
  const first = ({ registers }: Live) => registers[0] ?? Number.MAX_SAFE_INTEGER;
  return live.sort((a, b) => first(a) - first(b));
}

function spell(file: string, registers: number[]) {
  const runs: [number, number][] = [];
  for (const register of registers) {
    const last = runs.at(-1);
    if (last?.[1] === register - 1) last[1] = register;
    else runs.push([register, register]);
  }
  return runs
    .map(([first, last]) => (first === last ? `${file[0]}${first}` : `${file[0]}[${first}:${last}]`))
    .join(", ");
}
