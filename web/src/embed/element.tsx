// embed.js: defines <gfxc-playground>, and fits our iframes to their content. It is a classic script.
import { render } from "preact";
import { FramedCompiler } from "../compiler/framed";
import { DEFAULT_REQUEST, Session } from "../session";
import { Embed } from "./embed";
import { type HeightMessage, readOptions, type ThemeMessage } from "./options";
import { followTheme } from "./theme";

declare const EMBED_STYLES: string;

const base = new URL(".", (document.currentScript as HTMLScriptElement).src);
const compiler = new FramedCompiler(base);
const styles = new CSSStyleSheet();
styles.replaceSync(EMBED_STYLES);

/** What a site's highlighter or copy button may add to a code block. Any other element was meant as IR. */
const WRAPPERS = "pre, code, span, div, button, button *";

const whenNear = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) (target as Playground).start();
  },
  { rootMargin: "200px" },
);

class Playground extends HTMLElement {
  private session: Session | undefined;
  private stopTheme = () => {};

  connectedCallback() {
    whenNear.observe(this);
  }

  disconnectedCallback() {
    whenNear.unobserve(this);
    this.stopTheme();
    if (this.shadowRoot) render(null, this.shadowRoot);
  }

  /** Until now the element has shown its own <pre>. */
  start() {
    whenNear.unobserve(this);
    const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    this.session ??= this.openSession();
    render(<Embed session={this.session} options={readOptions((name) => this.getAttribute(name))} base={base} />, root);
    this.stopTheme = followTheme(this, (theme) => {
      (root.firstElementChild as HTMLElement).style.colorScheme = this.getAttribute("theme") ?? theme;
    });
  }

  private openSession() {
    const session = new Session(compiler);
    const text = (name: string) => this.getAttribute(name) ?? "";
    const digit = (name: string) => (/^\d$/.test(text(name)) ? Number(text(name)) : undefined);
    const block = this.querySelector("pre") ?? this;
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
}

const themedFrames = new WeakSet<HTMLIFrameElement>();

function fitFrame({ origin, source, data }: MessageEvent<Partial<HeightMessage> | null>) {
  if (origin !== base.origin || typeof data?.gfxcHeight !== "number") return;
  const frame = [...document.querySelectorAll("iframe")].find((each) => each.contentWindow === source);
  if (!frame) return;
  frame.style.height = `${data.gfxcHeight}px`;
  if (themedFrames.has(frame)) return;
  themedFrames.add(frame);
  followTheme(frame, (gfxcTheme) => frame.contentWindow?.postMessage({ gfxcTheme } satisfies ThemeMessage, origin));
}

// Each snippet brings its own script tag.
if (!customElements.get("gfxc-playground")) {
  customElements.define("gfxc-playground", Playground);
  addEventListener("message", fitFrame);
  // A frame that loaded before this script has told its height to nobody.
  for (const frame of document.querySelectorAll("iframe")) {
    if (frame.src.startsWith(`${base.href}embed.html`)) frame.contentWindow?.postMessage({}, "*");
  }
}
