/** What an iframe tells the page around it. */
export interface HeightMessage {
  gfxcHeight: number;
}

/** What that page answers. The iframe ignores it if its query names a theme. */
export interface ThemeMessage {
  gfxcTheme: "light" | "dark";
}
