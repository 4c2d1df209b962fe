// What embed-editor.js gives to embed.js, and the event that carries it.
import type { Compiler } from "../compiler/jobs";

export const EDITOR_LOADED = "gfxc-editor";

export type OpenEditor = (element: HTMLElement, compiler: Compiler, base: URL) => Editor;

export interface Editor {
  /** Returns the element that holds it all. */
  show(): HTMLElement;
  /** Its text is kept. */
  hide(): void;
}
