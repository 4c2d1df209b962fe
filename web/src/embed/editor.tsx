// embed-editor.js: what a <gfxc-playground> becomes. It hands itself to embed.js by an event on its own script element.
import { render } from "preact";
import type { Compiler } from "../compiler/jobs";
import { DEFAULT_REQUEST, Session } from "../session";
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
  const session = openSession(element, new Session(compiler, base));
  const options = readOptions((name) => element.getAttribute(name));
  return {
    show() {
      render(<Embed session={session} options={options} />, root);
      return root.firstElementChild as HTMLElement;
    },
    hide: () => render(null, root),
  };
}

function openSession(element: HTMLElement, session: Session) {
  const text = (name: string) => element.getAttribute(name) ?? "";
  const digit = (name: string) => (/^\d$/.test(text(name)) ? Number(text(name)) : undefined);
  const block = element.querySelector("pre") ?? element;
  const request = {
    source: (block.querySelector("code") ?? block).textContent?.trimEnd() ?? "",
    triple: text("triple"),
    cpu: text("cpu"),
    mattr: text("mattr"),
    optLevel: digit("opt-level") ?? DEFAULT_REQUEST.optLevel,
    codeObjectVersion: digit("code-object-version") ?? 0,
  };
  session.open(request, { hideComments: true });
  const stray = block.querySelector(`:not(${WRAPPERS})`);
  if (stray) {
    session.notice.value = `HTML took <${stray.localName} …> in this IR for a tag, so part of it is lost. Write < as &lt; and & as &amp;.`;
  }
  return session;
}

document.currentScript?.dispatchEvent(new CustomEvent<OpenEditor>(EDITOR_LOADED, { detail: openEditor }));
