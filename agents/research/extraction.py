"""The main text of a downloaded page. Its libraries are slow to load, so each is imported on first use."""

from collections.abc import Callable
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from django.utils.translation import gettext as _

from agents.research.pages import Page, ResearchError, one_line
from cocreate.documents.files.uploads import Upload
from cocreate.errors import Refusal
from cocreate.text.plain import UNSTORABLE, decode, decode_html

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
        page = _from_html(url, _text(url, data, charset or _charset_in(data), decode_html))
    elif is_text(media_type):
        page = Page(url, name, _text(url, data, charset, decode))
    else:
        raise unreadable(url, media_type)
    if not page.text:
        message = _(
            "%(address)s has no text to read. It may need JavaScript or a login; paste its text instead."
        )
        raise ResearchError(message % {"address": url})
    return page


def _text(url: str, data: bytes, charset: str, read: Callable[[bytes, str], str]) -> str:
    try:
        return UNSTORABLE.sub("", read(data, charset))
    except UnicodeError as error:
        raise ResearchError(
            _("“%(name)s” is not text, or its encoding is damaged.") % {"name": url}
        ) from error


def _charset_in(html: bytes) -> str:
    from bs4.dammit import EncodingDetector

    return EncodingDetector.find_declared_encoding(html, is_html=True) or ""


def _pdf_text(file: Upload) -> str:
    from cocreate.documents.files.from_pdf import pdf_to_markdown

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
