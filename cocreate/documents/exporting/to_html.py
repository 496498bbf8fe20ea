"""A manuscript as a page that needs no other file, or as a fragment for the clipboard."""

import base64
from pathlib import Path

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from cocreate.documents.exporting.manuscript import Manuscript
from cocreate.documents.files.images import bytes_of
from cocreate.errors import Refusal
from cocreate.text.cjk import is_chinese
from cocreate.text.commonmark import parser

CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'"
# An image is embedded again for each use, so a short text could otherwise fill the memory.
MAX_EMBEDDED_MEGABYTES = 128


def to_page(manuscript: Manuscript) -> str:
    context = {
        "manuscript": manuscript,
        "chapters": _chapters(manuscript),
        "style": SafeString(_style()),
        "policy": CONTENT_POLICY,
        "chinese": is_chinese("".join(chapter.source for chapter in manuscript.chapters)),
    }
    return render_to_string("files/export.html", context)


def to_fragment(manuscript: Manuscript) -> str:
    """Mail tools and WeChat drop style sheets, and WeChat keeps the style of a <section> but not of a <div>."""
    import css_inline

    html = f"<section>{''.join(_chapters(manuscript))}</section>"
    return css_inline.inline_fragment(html, _style(), load_remote_stylesheets=False)


def _style() -> str:
    return Path(settings.ASSETS_DIR, "static", "css", "export.css").read_text("utf-8")


def _chapters(manuscript: Manuscript) -> list[SafeString]:
    _embed_images(manuscript)
    markdown = parser()
    markdown.options["breaks"] = True
    return [
        SafeString(markdown.renderer.render(chapter.tokens, markdown.options, {}))
        for chapter in manuscript.chapters
    ]


def _embed_images(manuscript: Manuscript) -> None:
    embedded = 0
    blocks = (block for chapter in manuscript.chapters for block in chapter.tokens)
    for token in (token for block in blocks for token in block.children or [] if token.type == "image"):
        image = token.meta["image"]
        data = bytes_of(image)
        embedded += len(data)
        if embedded > MAX_EMBEDDED_MEGABYTES * 1024 * 1024:
            raise Refusal(
                _("The images in “%(name)s” come to more than %(limit)d MB. Export it as a zip instead.")
                % {"name": manuscript.title, "limit": MAX_EMBEDDED_MEGABYTES}
            )
        token.attrs["src"] = f"data:{image.content_type};base64,{base64.b64encode(data).decode()}"
