"""The main text of a downloaded page. Its libraries are slow to load, so each is imported on first use."""

from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

import webencodings
from django.utils.translation import gettext as _

from agents.research.pages import Page, ResearchError, one_line
from cocreate.documents.files.uploads import Upload
from cocreate.errors import Refusal
from cocreate.text.plain import MULTI_BYTE, UNSTORABLE, decode

HTML = ("text/html", "application/xhtml+xml", "")
# Many servers send a PDF as a download of no particular type.
MAYBE_PDF = ("application/pdf", "application/x-pdf", "application/octet-stream", "binary/octet-stream")


def is_text(media_type: str) -> bool:
    return media_type in (*HTML, "application/json") or media_type.startswith("text/")


def unreadable(url: str, media_type: str) -> ResearchError:
    message = _("%(address)s is a file of the type %(type)s. Only web pages, plain text and PDF can be read.")
    return ResearchError(message % {"address": url, "type": one_line(media_type)})


def extract_page(url: str, media_type: str, charset: str, data: bytes) -> Page:
    name = unquote(PurePosixPath(urlsplit(url).path).name)
    if data.startswith(b"%PDF-") or media_type.endswith("pdf"):
        page = Page(url, name, _pdf_text(Upload(url, data)))
    elif media_type in HTML:
        page = _from_html(url, _text(url, data, charset or _charset_in(data), is_html=True))
    elif is_text(media_type):
        page = Page(url, name, _text(url, data, charset, is_html=False))
    else:
        raise unreadable(url, media_type)
    if not page.text:
        message = _(
            "%(address)s has no text to read. It may need JavaScript or a login; paste its text instead."
        )
        raise ResearchError(message % {"address": url})
    return page


def _text(url: str, data: bytes, charset: str, *, is_html: bool) -> str:
    try:
        return UNSTORABLE.sub("", _decoded(data, charset, is_html=is_html))
    except UnicodeError as error:
        raise ResearchError(
            _("“%(name)s” is not text, or its encoding is damaged.") % {"name": url}
        ) from error


def _decoded(data: bytes, charset: str, *, is_html: bool) -> str:
    declared = webencodings.lookup(charset)
    if not declared or declared.name in ("replacement", "x-user-defined"):
        return decode(data)
    codec = declared.codec_info.name
    # Its author has seen it in a browser, which believes these charsets and passes over a damaged byte.
    if is_html and codec in ("utf-8", "gbk", *MULTI_BYTE):
        return str(webencodings.decode(data, "gb18030" if codec == "gbk" else declared)[0])
    # Many servers declare UTF-8 or ISO-8859-1 whatever they send.
    if codec == "utf-8":
        return decode(data)
    return decode(data, [codec, "utf-8", "utf-8-sig", "utf-16", *(MULTI_BYTE if codec == "cp1252" else [])])


def _charset_in(html: bytes) -> str:
    from bs4.dammit import EncodingDetector

    return EncodingDetector.find_declared_encoding(html, is_html=True) or ""


def _pdf_text(file: Upload) -> str:
    from cocreate.documents.importing.readers.pdf import pdf_to_markdown

    try:
        return pdf_to_markdown(file)
    except Refusal as error:
        raise ResearchError(str(error)) from error


def _from_html(url: str, html: str) -> Page:
    import trafilatura

    tree = trafilatura.load_html(html)
    if tree is None:
        return Page(url, "", "")
    # The extensive search takes any year on the page, such as the footer's, for its date.
    about = trafilatura.extract_metadata(tree, extensive=False)
    text = trafilatura.extract(tree, output_format="markdown", include_comments=False)
    return Page(url, about.title or "", text or "", about.author or "", about.date or "")
