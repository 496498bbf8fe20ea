"""A manuscript as a page that needs no other file, or as a fragment for the clipboard."""

from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from cocreate.documents.converters.pandoc_tree import node, nodes_in
from cocreate.documents.exporting.bibliography import set_citations
from cocreate.documents.exporting.diagrams import draw_diagrams
from cocreate.documents.exporting.manuscript import Manuscript
from cocreate.documents.exporting.pictures import MAX_EMBEDDED_MEGABYTES, data_address, too_large
from cocreate.documents.exporting.tree import tree_of
from cocreate.documents.files.images import bytes_of
from cocreate.documents.files.uploads import MEGABYTE
from cocreate.text.commonmark import is_diagram, parser

CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'"
NOTATION = ("math", "footnote", "citation")
# No text has this character, so the markup can be cut at it.
SEPARATOR = "\x01"


def to_page(manuscript: Manuscript) -> str:
    context = {
        "manuscript": manuscript,
        "chapters": _chapters(manuscript, "--mathml"),
        "style": SafeString(_style()),
        "policy": CONTENT_POLICY,
        "chinese": manuscript.language == "zh-CN",
    }
    return render_to_string("files/export.html", context)


def to_fragment(manuscript: Manuscript) -> str:
    """Mail tools and WeChat drop style sheets and MathML. WeChat keeps the style of a <section> but not of a <div>."""
    import css_inline

    html = f"<section>{''.join(_chapters(manuscript))}</section>"
    return css_inline.inline_fragment(html, _style(), load_remote_stylesheets=False)


def _style() -> str:
    return Path(settings.ASSETS_DIR, "static", "css", "export.css").read_text("utf-8")


class Embedder:
    def __init__(self, title: str) -> None:
        self.title, self.size = title, 0

    def address(self, content_type: str, data: bytes) -> str:
        self.size += len(data)
        if self.size > MAX_EMBEDDED_MEGABYTES * MEGABYTE:
            raise too_large(self.title, MAX_EMBEDDED_MEGABYTES)
        return data_address(content_type, data)


def _chapters(manuscript: Manuscript, *options: str) -> list[SafeString]:
    """Plain prose does without pandoc, so that printing and copying it work on a machine that has none."""
    embedder = Embedder(manuscript.title)
    if any(token.type.startswith(NOTATION) or is_diagram(token) for token in manuscript.tokens()):
        return _through_pandoc(manuscript, embedder, *options)
    for token in manuscript.tokens():
        if image := token.meta.get("image"):
            token.attrs["src"] = embedder.address(image.content_type, bytes_of(image))
    markdown = parser()
    markdown.options["breaks"] = True
    return [
        SafeString(markdown.renderer.render(chapter.tokens, markdown.options, {}))
        for chapter in manuscript.chapters
    ]


def _through_pandoc(manuscript: Manuscript, embedder: Embedder, *options: str) -> list[SafeString]:
    tree = tree_of(manuscript)
    draw_diagrams(tree)
    set_citations(tree)
    for each in nodes_in(tree.blocks, "Image"):
        picture = tree.pictures[each["c"][2][0]]
        each["c"][0][2] = [["width", str(round(picture.width))]]
        each["c"][2][0] = embedder.address(picture.content_type, picture.data)
    if manuscript.book:
        tree.blocks = tree.by_chapter(node("RawBlock", ["html", SEPARATOR]))
    html = tree.write("--to=html5", *options).decode()
    return [SafeString(chapter) for chapter in html.removeprefix(SEPARATOR).split(SEPARATOR)]
