"""HTML from a file or the clipboard as Markdown."""

import base64
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import nh3
from bs4 import BeautifulSoup, Tag
from django.utils.translation import gettext as _
from markdownify import MarkdownConverter

from cocreate.documents.files.escaping import escape, fenced
from cocreate.documents.files.images import NewImages, own_image, url_of
from cocreate.documents.importing.html_blocks import tidy_blocks
from cocreate.documents.importing.html_marks import tidy_marks

UNSEEN = {"title", "style", "script", "template", "noscript", "xml", "svg", "iframe", "object", "button"}
ATTRIBUTES = {"style", "class", "role", "hidden", "href", "src", "alt", "start", "colspan", "rowspan"}
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)


def html_to_markdown(html: str, images: NewImages | None) -> str:
    page = _parsed(html)
    tidy_blocks(page)
    for image in page("img"):
        if images:
            _place_image(image, images)
        else:
            image.decompose()
    tidy_marks(page)
    converter = Converter(
        heading_style="ATX", bullets="-", table_infer_header=True, wrap=True, wrap_width=None
    )
    text = converter.convert_soup(page).strip()
    return text and f"{text}\n"


def _parsed(html: str) -> BeautifulSoup:
    """nh3 reads broken markup as a browser does. lxml loses an <article> that follows a clipboard's <meta>."""
    cleaned = nh3.clean(
        html,
        tags={*nh3.ALLOWED_TAGS, "section", "main", "address", "font", "tfoot"},
        clean_content_tags=UNSEEN,
        attributes={"*": ATTRIBUTES},
        url_schemes={"http", "https", "mailto", "data"},
    )
    # Without a tag around it, Beautiful Soup warns about text that looks like an address.
    return BeautifulSoup(f"<div>{cleaned}</div>", "html.parser")


class Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return escape(text)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address, label = _address(el.get("href"), "http", "https", "mailto"), text.strip()
        # Markdown has no anchors for a link within the page to land on, and no links around blocks.
        if (
            not address
            or address.startswith("#")
            or not label
            or "\n\n" in text
            or "_noformat" in parent_tags
        ):
            return text
        link = (
            f"<{address}>" if SCHEME.match(address) and el.get_text() == address else f"[{label}]({address})"
        )
        return text.replace(label, link, 1)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"![{escape(' '.join(str(el.get('alt', '')).split()))}]({el['src']})"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = el.get_text().replace("\xa0", " ").strip("\n")
        if "_inline" in parent_tags:
            return escape(" ".join(code.split()))
        return f"\n\n{fenced(code, str(el.get('data-language', '')))}\n\n" if code.strip() else ""

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return " " + " ".join(text.replace("|", r"\|").split()) + " |"

    convert_th = convert_td


def _address(value: Any, *schemes: str) -> str:
    """The address as Markdown can hold it, or "" if it has another scheme."""
    address = re.sub(r"[\x00-\x1f]", "", str(value or "")).strip()
    if (scheme := SCHEME.match(address)) and scheme[1].lower() not in schemes:
        return ""
    return re.sub(r"[\s()<>\\]", lambda found: quote(found[0]), address)


def _place_image(image: Tag, images: NewImages) -> None:
    source = str(image.get("src", "")).strip()
    if source.lower().startswith("data:"):
        if address := images.address_for(_data_in(source)):
            image["src"] = address
        else:
            image.replace_with(_("[An image that could not be imported]"))
    elif own := own_image(images.project, source):
        image["src"] = url_of(own)
    elif address := _address(source, "http", "https"):
        image["src"] = address
    else:
        image.decompose()


def _data_in(address: str) -> bytes:
    header, _comma, data = address.partition(",")
    with suppress(ValueError):
        return (
            base64.b64decode(unquote_to_bytes(data) + b"==") if "base64" in header else unquote_to_bytes(data)
        )
    return b""
