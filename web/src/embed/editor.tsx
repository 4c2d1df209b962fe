// embed-editor.js: what a <gfxc-playground> becomes. It hands itself to embed.js by an event on its own script element.
import "../controls/base.css";
import { render } from "preact";
import type { Compiler } from "../compiler/jobs";
import { Session } from "../session/session";
import { readAttributes } from "./attributes";
import { Embed } from "./embed";
import { EDITOR_LOADED, type Editor, type OpenEditor } from "./handover";
import { readOptions } from "./options";

declare const EMBED_STYLES: string;

/** What a site's highlighter or copy button may add to a code block. Any other element was meant as IR. */
const WRAPPERS = "pre, code, span, div, button, button *";

const styles = new CSSStyleSheet();
styles.replaceSync(EMBED_STYLES);

function openEditor(element: HTMLElement, compiler: Compiler, base: URL): Editor {
  const root = element.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [styles];
  // Documentation sites turn the page on arrow keys and search on `/`. They cannot see that the reader is typing.
  root.addEventListener("keydown", (event) => event.stopPropagation());
  const session = new Session(compiler, base);
  const { snapshot, options, faults } = readMarkup(element);
  session.doc.open(snapshot);
  return {
    show() {
      render(<Embed session={session} options={options} faults={faults} />, root);
      return root.firstElementChild as HTMLElement;
    },
    hide: () => render(null, root),
  };
}

function readMarkup(element: HTMLElement) {
  const get = (name: string) => element.getAttribute(name);
  const block = element.querySelector("pre") ?? element;
  const source = (block.querySelector("code") ?? block).textContent?.trimEnd() ?? "";
  const [{ snapshot, faults }, { options, faults: more }] = [readAttributes(source, get), readOptions(get)];
  const stray = block.querySelector(`:not(${WRAPPERS})`);
  if (stray) {
    faults.push(
      `HTML took <${stray.localName} …> in this IR for a tag, so part of it is lost. Write < as &lt; and & as &amp;.`,
    );
  }
  return { snapshot, options, faults: [...faults, ...more] };
}

document.currentScript?.dispatchEvent(new CustomEvent<OpenEditor>(EDITOR_LOADED, { detail: openEditor }));
