// mdbook.js: embed.js for mdBook. A block that starts ```llvm,gfxc,cpu=gfx1100 has those words as its classes.
import "./script";

const ATTRIBUTE =
  /^(triple|cpu|mattr|opt-level|code-object-version|recursion-depth|indirect-callees|dynamic-lds|group-size|function|panes|readonly|theme)(?:=(.*))?$/;

function embedMarkedBlocks() {
  for (const block of document.querySelectorAll(":not(gfxc-playground) > pre:has(> code.gfxc)")) {
    const playground = document.createElement("gfxc-playground");
    for (const word of block.querySelector("code.gfxc")?.classList ?? []) {
      const [, name, value = ""] = ATTRIBUTE.exec(word) ?? [];
      // A comma would end the word, so a list is given one item at a time.
      if (name) playground.setAttribute(name, [playground.getAttribute(name) ?? [], value].flat().join());
    }
    block.replaceWith(playground);
    playground.append(block);
  }
}

if (document.readyState === "loading") addEventListener("DOMContentLoaded", embedMarkedBlocks);
else embedMarkedBlocks();
