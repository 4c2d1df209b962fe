// Defines <gfxc-playground>, and fits our iframes to their content. The editor is fetched when a reader comes near.
import { FramedCompiler } from "../compiler/framed";
import { EDITOR_LOADED, type Editor, type OpenEditor } from "./handover";
import type { HeightMessage, ThemeMessage } from "./messages";
import { followTheme } from "./theme";

/** `base` is the playground's folder. `nonce` is for a host whose content security policy wants one on scripts. */
export function definePlayground(base: URL, nonce?: string) {
  // Each snippet brings its own script tag.
  if (customElements.get("gfxc-playground")) return;
  const compiler = new FramedCompiler(base);
  let loading: Promise<OpenEditor | null> | undefined;
  const whenNear = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) if (isIntersecting) (target as Playground).start();
    },
    { rootMargin: "200px" },
  );

  class Playground extends HTMLElement {
    private editor: Editor | undefined;
    private stopTheme = () => {};

    connectedCallback() {
      whenNear.observe(this);
    }

    disconnectedCallback() {
      whenNear.unobserve(this);
      this.stopTheme();
      this.editor?.hide();
    }

    /** Until now the element has shown its own <pre>. If the editor cannot be fetched, it goes on doing so. */
    async start() {
      if (!loading) {
        loading = loadEditor(base, nonce);
        // Any job starts the compiler's download, beside the editor's.
        compiler.run("decodeLink", "");
      }
      const openEditor = await loading;
      if (!openEditor) loading = undefined;
      if (!openEditor || !this.isConnected) return;
      whenNear.unobserve(this);
      this.editor ??= openEditor(this, compiler, base);
      const root = this.editor.show();
      this.stopTheme();
      this.stopTheme = followTheme(this, (theme) => {
        root.style.colorScheme = this.getAttribute("theme") ?? theme;
      });
    }
  }

  customElements.define("gfxc-playground", Playground);
  fitFrames(base);
}

function loadEditor(base: URL, nonce: string | undefined) {
  const script = Object.assign(document.createElement("script"), { src: new URL("embed-editor.js", base), nonce });
  return new Promise<OpenEditor | null>((resolve) => {
    script.addEventListener(EDITOR_LOADED, (event) => resolve((event as CustomEvent<OpenEditor>).detail));
    script.onload = script.onerror = () => resolve(null);
    document.head.append(script);
  });
}

function fitFrames(base: URL) {
  const themedFrames = new WeakSet<HTMLIFrameElement>();
  addEventListener("message", ({ origin, source, data }: MessageEvent<Partial<HeightMessage> | null>) => {
    if (origin !== base.origin || typeof data?.gfxcHeight !== "number") return;
    const frame = [...document.querySelectorAll("iframe")].find((each) => each.contentWindow === source);
    if (!frame) return;
    frame.style.height = `${data.gfxcHeight}px`;
    if (themedFrames.has(frame)) return;
    themedFrames.add(frame);
    followTheme(frame, (gfxcTheme) => frame.contentWindow?.postMessage({ gfxcTheme } satisfies ThemeMessage, origin));
  });
  // A frame that loaded before this script has told its height to nobody.
  for (const frame of document.querySelectorAll("iframe")) {
    if (frame.src.startsWith(`${base.href}embed.html`)) frame.contentWindow?.postMessage({}, "*");
  }
}
