// The options that the element takes as attributes, and the iframe in its query.

export const PANES = ["ir", "assembly", "frames", "metadata"] as const;

export type EmbedPane = (typeof PANES)[number];

export interface EmbedOptions {
  panes: EmbedPane[];
  isReadOnly: boolean;
}

export const DEFAULT_OPTIONS: EmbedOptions = { panes: ["ir", "assembly"], isReadOnly: false };

export function readOptions(get: (name: string) => string | null): EmbedOptions {
  const named = get("panes")?.split(/[\s,]+/) ?? [];
  const panes = PANES.filter((pane) => named.includes(pane));
  return { panes: panes.length > 0 ? panes : DEFAULT_OPTIONS.panes, isReadOnly: get("readonly") !== null };
}

/** What an iframe tells the page around it. */
export interface HeightMessage {
  gfxcHeight: number;
}

/** What that page answers. The iframe ignores it if its query names a theme. */
export interface ThemeMessage {
  gfxcTheme: "light" | "dark";
}
