"""An EPUB book as pandoc's tree, with the emphasis that its style sheets give."""

import re

from django.utils.translation import gettext as _

from cocreate.documents.converters.archives import zipped
from cocreate.documents.converters.pandoc_tree import Node, node, nodes_in
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.conversion import Conversion, join_words_in_html, read_tree, without_markers
from cocreate.documents.importing.readers.archive import Archive, resolve_path
from cocreate.documents.importing.readers.html_styles import classes_in, marks_of, style_of_classes

NODE_OF_MARK = {
    "strong": "Strong",
    "em": "Emph",
    "del": "Strikeout",
    "sup": "Superscript",
    "sub": "Subscript",
}


def read_epub(archive: Archive, upload: Upload, conversion: Conversion) -> list[Node]:
    # Fonts are scrambled in many books that have no such protection.
    if re.search(rb"""URI=["'][^"']*\.x?html?["']""", archive.get("META-INF/encryption.xml") or b""):
        raise upload.refusal(_("“%(name)s” is protected against copying (DRM), so it cannot be read."))
    pages = _files(archive, "html", ".htm")
    texts = (b" ".join(re.sub(rb"<[^<>]*>", b"", page).split()) for page in pages.values())
    conversion.require_length(sum(len(text.decode(errors="ignore")) for text in texts))
    joined = {
        name: join_words_in_html(page.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        for name, page in pages.items()
    }
    # pandoc gets only what was measured, and never the file's own account of its sizes.
    blocks = without_markers(read_tree("epub", zipped(archive.members | joined, compress=False))["blocks"])
    _apply_classes(blocks, b"\n".join(_files(archive, ".css").values()).decode(errors="replace"))
    found = re.search(rb"""full-path=["']([^"']*)""", archive.get("META-INF/container.xml") or b"")
    package = found[1].decode(errors="replace") if found else ""
    for picture in nodes_in(blocks, "Image"):
        if not (address := picture["c"][2][0]).startswith(("http:", "https:")):
            conversion.pictures[address] = archive.get(resolve_path(package, address)) or b""
    if any(b"<svg" in page or b"<video" in page or b"<iframe" in page for page in pages.values()):
        conversion.warn(_("Videos, frames and SVG drawings were left out."))
    return blocks


def _files(archive: Archive, *endings: str) -> dict[str, bytes]:
    return {name: data for name, data in archive.members.items() if name.lower().endswith(endings)}


def _apply_classes(blocks: list[Node], sheet: str) -> None:
    classes = dict(classes_in(sheet))
    for span in list(nodes_in(blocks, "Span")):
        style = style_of_classes(span["c"][0][1], classes)
        for mark in sorted(marks_of(style, frozenset()) & set(NODE_OF_MARK)):
            span["c"][1] = [node(NODE_OF_MARK[mark], span["c"][1])]
