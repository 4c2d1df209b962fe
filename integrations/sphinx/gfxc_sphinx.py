"""Gives `code-block` a `:gfxc:` option, which turns the block into a gfxc playground in HTML.

The option's value lists the element's attributes, such as `cpu=gfx1100 panes=ir,assembly,frames readonly`. In
`conf.py`, `gfxc_url` is the playground's folder: a full address, or a path under `_static`.
"""

from html import escape

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.directives.code import CodeBlock
from sphinx.util.typing import ExtensionMetadata

ATTRIBUTES = [
    *("triple", "cpu", "mattr", "opt-level", "code-object-version"),
    *("recursion-depth", "indirect-callees", "dynamic-lds", "group-size"),
    *("function", "panes", "readonly", "theme"),
]
PANES = [
    *("ir", "assembly", "frames", "metadata", "occupancy", "pressure", "loops"),
    *("scratch", "uniformity", "pipeline", "compare", "run", "check"),
]


def read_attributes(option: str | None) -> str:
    """The option as the attributes of an HTML tag."""
    attributes = ""
    for word in (option or "").split():
        name, _, value = word.partition("=")
        if name not in ATTRIBUTES:
            raise ValueError(f"gfxc has no attribute {name}; it has {', '.join(ATTRIBUTES)}")
        unknown = [pane for pane in value.split(",") if name == "panes" and pane and pane not in PANES]
        if unknown:
            raise ValueError(f"gfxc has no pane {unknown[0]}; it has {', '.join(PANES)}")
        attributes += f' {name}="{escape(value)}"'
    return attributes


class MarkedCodeBlock(CodeBlock):
    option_spec = {**CodeBlock.option_spec, "gfxc": read_attributes}

    def run(self) -> list[nodes.Node]:
        made = super().run()
        if "gfxc" not in self.options:
            return made
        # A caption puts the block in a container, and must stay outside the element.
        holder = nodes.Element("", *made)
        for block in list(holder.findall(nodes.literal_block)):
            # Line numbers would be read as IR.
            block["linenos"] = False
            start = nodes.raw("", f"<gfxc-playground{self.options['gfxc']}>", format="html", gfxc=True)
            siblings, place = block.parent, block.parent.index(block)
            siblings.insert(place + 1, nodes.raw("", "</gfxc-playground>", format="html"))
            siblings.insert(place, start)
        return list(holder.children)


def add_script(app: Sphinx, _page: str, _template: str, _context: object, tree: nodes.document | None) -> None:
    """Only pages that have a playground load it."""
    if tree is not None and any(raw.get("gfxc") for raw in tree.findall(nodes.raw)):
        app.add_js_file(f"{app.config.gfxc_url.rstrip('/')}/embed.js", loading_method="defer")


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("gfxc_url", "gfxc", "html", types=[str])
    app.add_directive("code-block", MarkedCodeBlock, override=True)
    app.connect("html-page-context", add_script)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
