// The options that the element takes as attributes, and the iframe in its query.
import { TABS } from "../tabs/all";

export const PANES = [{ name: "ir", title: "IR" }, { name: "assembly", title: "Assembly" }, ...TABS];

export interface EmbedOptions {
  /** In the order of `PANES`. */
  panes: string[];
  isReadOnly: boolean;
}

export const DEFAULT_OPTIONS: EmbedOptions = { panes: ["ir", "assembly"], isReadOnly: false };

export function readOptions(get: (name: string) => string | null) {
  const [known, named] = [PANES.map(({ name }) => name), get("panes")?.match(/[^\s,]+/g) ?? ([] as string[])];
  const panes = known.filter((name) => named.includes(name));
  const unknown = named.filter((name) => !known.includes(name));
  return {
    options: { panes: panes.length > 0 ? panes : DEFAULT_OPTIONS.panes, isReadOnly: get("readonly") !== null },
    faults: unknown.map((name) => `There is no pane "${name}". The panes are ${known.join(", ")}.`),
  };
}
