"""Files and pasted HTML on their way into a project.

Each converter is imported when it is first used, because their libraries are slow to load.
"""

import re
from contextlib import suppress
from itertools import accumulate

from django.utils.translation import gettext as _

from cocreate.documents.actions import create_document, free_name
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.images import NewImages
from cocreate.documents.files.names import EXTENSIONS, PROSE, language_of, split_name
from cocreate.documents.files.uploads import Upload, too_many_tags
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.text.plain import UNSTORABLE, clean_text

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
CONVERTED = (".pdf", ".docx", ".doc")
ZIP = b"PK\x03\x04"
MOST_TAGS = 200_000
DEEPEST = 1000
# Tags that need no end are left out, since they would seem to nest.
NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|li|t[dhr]|d[dt]|[bh]r|img|col|input|link|meta|option|source|wbr)\b)[a-z][^<>]*+(?<!/)>",
    re.IGNORECASE,
)
# A script, or else something to keep in which "<script>" starts none: a comment, a text box or another tag.
SCRIPT_OR_KEPT = re.compile(
    r"<script(?=[\s>])[^<>]*+(?<!/)>.*?(?:</script\s*>|\Z)"
    r"|(?P<kept><!--.*?(?:-->|\Z)|<(?P<box>textarea|title)[\s>].*?(?:</(?P=box)|\Z)"
    r"""|<[a-z](?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=){0,1000})""",
    re.IGNORECASE | re.DOTALL,
)


def text_of(upload: Upload, *, images: NewImages | None, as_code: bool = False) -> str:
    """A file's text, as Markdown where it has formatting. Without `images`, its pictures are left out."""
    extension, what = split_name(upload.name)[1], f"“{upload.name}”"
    _refuse_other_formats(upload, extension)
    if extension == ".pdf":
        from cocreate.documents.importing.pdf import pdf_to_markdown

        text = pdf_to_markdown(upload)
    elif extension in CONVERTED:
        from cocreate.documents.importing.from_docx import docx_to_html

        text = _from_html(docx_to_html(upload), images, what=what)
    elif extension in EXTENSIONS["html"] and not as_code:
        text = _from_html(upload.text(), images, what=what)
    else:
        text = upload.text()
    if not text.strip():
        raise upload.refusal(_("“%(name)s” is empty."))
    return clean_text(text, what=what, limit=MAX_LENGTH)


def import_file(*, project: Project, author: Author, upload: Upload, as_code: bool = False) -> Document:
    stem, extension = split_name(upload.name)
    images = NewImages(project)
    text = text_of(upload, images=images, as_code=as_code)
    is_source = extension not in CONVERTED and (as_code or extension not in (*PROSE, *EXTENSIONS["html"]))
    language = language_of(extension) if is_source else ""
    name = " ".join(stem.split())[:180].strip() or _("Untitled")
    with images.saving():
        lock_project(project.pk)
        return create_document(
            project=project,
            author=author,
            name=free_name(project, name + extension if language else name),
            text=text,
            kind=Document.Kind.CODE if language else Document.Kind.MARKDOWN,
            language=language,
        )


def paste_html(*, project: Project, html: str, with_images: bool) -> str:
    images, what = NewImages(project), _("The pasted text")
    text = _from_html(UNSTORABLE.sub("", html), images if with_images else None, what=what)
    text = clean_text(text.removesuffix("\n"), what=what, limit=MAX_LENGTH)
    images.save()
    return text


def _from_html(html: str, images: NewImages | None, *, what: str) -> str:
    from cocreate.documents.importing.from_html import html_to_markdown

    if html.count("<") > MOST_TAGS:
        raise too_many_tags(what, MOST_TAGS)
    # In a script, "a<b && c>d" would seem to open a tag. It is cut out, so that what is measured is what is parsed.
    html = SCRIPT_OR_KEPT.sub(lambda found: found["kept"] or "", html)
    depths = accumulate(
        NESTING_TAG.findall(html), lambda depth, ends: max(depth - 1, 0) if ends else depth + 1, initial=0
    )
    if max(depths) <= DEEPEST:
        with suppress(RecursionError):
            return html_to_markdown(html, images)
    raise Refusal(_("%(what)s is nested too deeply to be converted.") % {"what": what})


def _refuse_other_formats(upload: Upload, extension: str) -> None:
    data = upload.data
    # Word keeps a docx that has a password inside a file of the old format.
    if data.startswith(OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise upload.refusal(
            _("“%(name)s” is locked with a password. Save a copy without one and import that.")
        )
    if (extension == ".doc" and not data.startswith(ZIP)) or (
        extension == ".docx" and data.startswith(OLD_OFFICE)
    ):
        raise upload.refusal(_("“%(name)s” is in Word's old .doc format. Save it as .docx and import that."))
    if extension in (".rtf", ".odt", ".pages", ".wps", ".epub"):
        raise upload.refusal(
            _("“%(name)s” is in a format that cannot be read. Save it as .docx and import that.")
        )
