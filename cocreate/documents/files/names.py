"""File names: what an extension stands for, and the names that documents and files get from each other."""

from pathlib import PurePosixPath

from django.utils.translation import gettext as _
from pathvalidate import sanitize_filename

from cocreate.documents.models import Document

PROSE = ("", ".md", ".markdown", ".mdown", ".mkd", ".txt", ".text")
# An export takes the first extension.
EXTENSIONS = {
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "cpp": (".cpp", ".cc", ".cxx", ".c", ".h", ".hh", ".hpp"),
    "java": (".java",),
    "php": (".php",),
    "python": (".py", ".pyi", ".pyw"),
    "html": (".html", ".htm", ".xhtml"),
    "sql": (".sql",),
    "json": (".json",),
    "rust": (".rs",),
    "xml": (".xml", ".xsd", ".xsl", ".svg"),
    "clojure": (".clj", ".cljs", ".cljc", ".edn"),
    "csharp": (".cs",),
}
# The files that are no text, and those that are text but get converted unless their source is asked for.
PACKED = (".pdf", ".docx", ".docm", ".dotx", ".doc", ".odt", ".ott", ".rtf", ".epub")
MARKED_UP = (*EXTENSIONS["html"], ".tex", ".latex")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def split_name(name: str) -> tuple[str, str]:
    """The stem and the lower-case extension. "Draft 1.2" and "Mr. Lee" have no extension."""
    suffix = PurePosixPath(name).suffix
    if suffix.isascii() and suffix[1:].isalnum() and suffix[1].isalpha() and len(suffix) <= 12:
        return name.removesuffix(suffix), suffix.lower()
    return name, ""


def document_name(stem: str) -> str:
    """With room for an extension and a number."""
    return " ".join(stem.split())[:180].strip() or _("Untitled")


def language_of(extension: str) -> str:
    return next((language for language, known in EXTENSIONS.items() if extension in known), "other")


def source_name(document: Document) -> tuple[str, str]:
    """The stem and extension of the file that holds a document's exact text."""
    stem, extension = split_name(document.name)
    if not document.is_code:
        return stem if extension == ".md" else document.name, ".md"
    if extension and language_of(extension) == (document.language or "other"):
        return stem, extension
    return document.name, EXTENSIONS.get(document.language, (".txt",))[0]


def safe_name(stem: str, extension: str) -> str:
    """A name that Windows, macOS and Linux all accept, with room to spare for a number."""
    stem = sanitize_filename(stem, replacement_text="_", max_len=200, fs_encoding="utf-8").strip(". ")
    return sanitize_filename(f"{stem or '_'}{extension}")
