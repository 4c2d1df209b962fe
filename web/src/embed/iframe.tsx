// embed.html: an embed that fills an iframe. Its state is in the fragment, and its options in the query.
import "../controls/base.css";
import { render } from "preact";
import { LocalCompiler } from "../compiler/local";
import { Session } from "../session/session";
import { Embed } from "./embed";
import type { HeightMessage, ThemeMessage } from "./messages";
import { readOptions } from "./options";

const query = new URLSearchParams(location.search);
const session = new Session(new LocalCompiler());
render(<Embed session={session} {...readOptions((name) => query.get(name))} />, document.body);
session.openLink(location.hash);
addEventListener("hashchange", () => session.openLink(location.hash));

function setTheme(theme: string | undefined) {
  document.documentElement.style.colorScheme = query.get("theme") ?? theme ?? "";
}

function tellHeight() {
  const gfxcHeight = Math.ceil(document.body.getBoundingClientRect().height);
  parent.postMessage({ gfxcHeight } satisfies HeightMessage, "*");
}

setTheme(undefined);
new ResizeObserver(tellHeight).observe(document.body);
addEventListener("message", ({ source, data }: MessageEvent<Partial<ThemeMessage> | null>) => {
  if (source !== parent || parent === window) return;
  setTheme(data?.gfxcTheme);
  tellHeight();
});
