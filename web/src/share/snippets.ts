// The HTML that embeds a document. It also works in Markdown, and the input stays inert in it.
import type { Snapshot } from "../document/snapshot";
import { attributesOf } from "../embed/attributes";
import type { EmbedOptions } from "../embed/options";

const escapeText = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const attribute = (name: string, value: string) =>
  `${name}="${escapeText(value).replaceAll('"', "&quot;").replaceAll("\n", "&#10;")}"`;

/** Markdown leaves a `<div>` alone up to the next blank line, so there must be none. */
const block = (source: string) =>
  `<pre>\n${escapeText(source.replace(/\r\n?/g, "\n")).replace(/^([ \t]*)\n/gm, "$1&#10;")}</pre>`;

function optionPairs({ panes, isReadOnly }: EmbedOptions): [string, string][] {
  return isReadOnly
    ? [
        ["panes", panes.join()],
        ["readonly", ""],
      ]
    : [["panes", panes.join()]];
}

const script = (base: URL) => `<script defer ${attribute("src", new URL("embed.js", base).href)}></script>`;

export function elementSnippet(base: URL, snapshot: Snapshot, options: EmbedOptions) {
  const pairs = [...attributesOf(snapshot, options.panes), ...optionPairs(options)];
  const attributes = pairs.map(([name, value]) => (value ? attribute(name, value) : name)).join(" ");
  return `<div>
${script(base)}
<gfxc-playground ${attributes}>${block(snapshot.request.source)}</gfxc-playground>
</div>
`;
}

export function iframeSnippet(base: URL, fragment: string, source: string, options: EmbedOptions) {
  const query = optionPairs(options).map(([name, value]) => (value ? `${name}=${value}` : name));
  const address = attribute("src", new URL(`embed.html?${query.join("&")}${fragment}`, base).href);
  return `<div>
<iframe ${address} title="gfxc playground" loading="lazy" width="100%" height="520" frameborder="0" allow="clipboard-write"></iframe>
${script(base)}
<noscript>${block(source)}</noscript>
</div>
`;
}
