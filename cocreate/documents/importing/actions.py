"""Files and pasted HTML on their way into a project."""

from django.utils.translation import gettext as _

from cocreate.documents.actions import create_document, free_name
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.images import NewImages
from cocreate.documents.files.names import PROSE, language_of, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.edits import tidied, tracked_edits
from cocreate.documents.importing.feedback import add_to_new_document
from cocreate.documents.importing.reading import (
    MARKED_UP,
    PACKED,
    Pictures,
    as_markdown,
    open_file,
    open_paste,
    require_text,
)
from cocreate.documents.models import Document
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project


def text_of(upload: Upload, *, images: NewImages | None, as_code: bool = False) -> str:
    """A file's text, with its tracked changes accepted. Without `images`, its pictures are left out."""
    return require_text(
        as_markdown(open_file(upload, as_code=as_code), Pictures(images)), upload
    ).accepted.text


def import_file(
    *, project: Project, author: Author, upload: Upload, as_code: bool = False
) -> tuple[Document, list[str]]:
    """Also gives warnings of what was left out."""
    stem, extension = split_name(upload.name)
    images = NewImages(project)
    source = open_file(upload, as_code=as_code, with_markup=True)
    reading = require_text(as_markdown(source, Pictures(images)), upload)
    edits = tidied(tracked_edits(reading), reading.original.text)
    is_source = extension not in PACKED and (as_code or extension not in (*PROSE, *MARKED_UP))
    language = language_of(extension) if is_source else ""
    name = " ".join(stem.split())[:180].strip() or _("Untitled")
    with images.saving():
        lock_project(project.pk)
        document = create_document(
            project=project,
            author=author,
            name=free_name(project, name + extension if language else name),
            text=reading.original.text,
            kind=Document.Kind.CODE if language else Document.Kind.MARKDOWN,
            language=language,
        )
        add_to_new_document(document, edits, reading)
    return document, reading.conversion.warnings


def paste_html(*, project: Project, html: str, with_images: bool) -> tuple[str, list[str]]:
    images = NewImages(project)
    reading = as_markdown(open_paste(html), Pictures(images if with_images else None))
    images.save()
    return reading.accepted.text.removesuffix("\n"), reading.conversion.warnings
