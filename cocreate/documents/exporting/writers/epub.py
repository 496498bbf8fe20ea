"""A manuscript as an EPUB 3 book."""

import re
from uuid import uuid5

from django.template.loader import render_to_string

from cocreate.documents.converters.archives import set_dates, unzipped, zipped
from cocreate.documents.exporting.tree import Tree
from cocreate.documents.models import ExportSettings

# For a reader's app that shows footnotes at the chapter's end, and not in a pop-up.
UNNUMBERED_NOTE = re.compile(rb'(<aside [^<>]*id="fn(\d+)"[^<>]*>\s*<p>)(?!<a href="#fnref)')


def to_epub(tree: Tree, settings: ExportSettings) -> bytes:
    manuscript = tree.manuscript
    files = {}
    arguments = ["--to=epub3", "--mathml", "--toc-depth=2"]
    if manuscript.book:
        arguments.append("--toc")
    elif tree.blocks and tree.blocks[0]["t"] == "Header":
        arguments.append("--epub-title-page=false")
    if manuscript.book and settings.cover:
        cover = tree.pictures.of(settings.cover)
        files[cover.name] = cover.data
        # The sandbox forgets to admit the cover, but admits a reference document, which an EPUB has no use for.
        arguments += [f"--epub-cover-image={cover.name}", f"--reference-doc={cover.name}"]
    tree.use_placeholders()
    metadata = {
        "title": manuscript.title,
        "author": settings.author,
        "lang": settings.language or manuscript.language,
        "toc-title": manuscript.contents_title,
        # A reader's app takes a later export for the same book.
        "identifier": uuid5(manuscript.project.pk, manuscript.title).urn,
    }
    parts = unzipped(tree.write(*arguments, files=files, **metadata))
    tree.pictures.put_back(parts)
    # The sandbox keeps pandoc from reading a style sheet.
    parts |= {name: render_to_string("files/epub.css").encode() for name in parts if name.endswith(".css")}
    for name in parts:
        if name.endswith(".xhtml"):
            parts[name] = UNNUMBERED_NOTE.sub(rb'\1<a href="#fnref\2">\2.</a> ', parts[name])
    set_dates(parts, "EPUB/content.opf")
    return zipped(parts)
