// embed.html: an embed that fills an iframe. Its state is in the fragment, and its options in the query.
import { render } from "preact";
import { LocalCompiler } from "../compiler/local";
import { Session } from "../session";
import { Embed } from "./embed";
import { type HeightMessage, readOptions, type ThemeMessage } from "./options";

const query = new URLSearchParams(location.search);
const session = new Session(new LocalCompiler());
const options = readOptions((name) => query.get(name));
render(<Embed session={session} options={options} />, document.body);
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
