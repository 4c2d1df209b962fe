import { definePlayground as define } from "../../web/src/embed/element";

/** Defines `<gfxc-playground>`. `base` is the address of a copy of this package's `site/` folder. */
export function definePlayground(base: string | URL): void {
  const folder = new URL(base, document.baseURI);
  if (!folder.pathname.endsWith("/")) folder.pathname += "/";
  define(folder);
}
