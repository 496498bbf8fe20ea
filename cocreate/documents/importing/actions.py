"""Files and pasted HTML on their way into a project."""

from copy import copy

from django.utils.translation import gettext as _

from cocreate.documents.actions import create_document, free_name
from cocreate.documents.chapters.actions import LONGEST_BOOK, add_book, cut_book
from cocreate.documents.chapters.excerpts import Feedback
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.images import NewImages
from cocreate.documents.files.names import MARKED_UP, PACKED, PROSE, document_name, language_of, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.feedback.edits import self_contained, tracked_edits
from cocreate.documents.importing.feedback.storing import add_to_new_document
from cocreate.documents.importing.to_markdown import (
    ImageAddresses,
    as_markdown,
    open_file,
    open_paste,
    require_text,
)
from cocreate.documents.models import Document
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project


def text_of(upload: Upload) -> tuple[str, list[str]]:
    """A file's text, with its tracked changes accepted and without its pictures, and warnings of what was left out."""
    converted = require_text(as_markdown(open_file(upload), ImageAddresses(None)), upload)
    return converted.accepted.text, converted.conversion.warnings


def import_file(
    *,
    project: Project,
    author: Author,
    upload: Upload,
    as_code: bool = False,
    split: bool = False,
    tidy: bool = False,
) -> tuple[list[Document], list[str]]:
    """Also gives warnings of what was left out. A text that no document can hold is split unasked."""
    stem, extension = split_name(upload.name)
    images = NewImages(project)
    is_source = extension not in PACKED and (as_code or extension not in (*PROSE, *MARKED_UP))
    language = language_of(extension) if is_source else ""
    longest = MAX_LENGTH if language else LONGEST_BOOK
    source = open_file(upload, as_code=as_code, with_markup=True, longest=longest)
    converted = require_text(as_markdown(source, ImageAddresses(images)), upload)
    text = converted.original.text
    edits = self_contained(tracked_edits(converted), text)
    name = document_name(stem)
    book = None
    if (split and not language) or len(text) > MAX_LENGTH:
        book = cut_book(upload.name, text, tidy=tidy)
        if not split:
            message = _(
                "“%(name)s” is too long for one document, so each of its %(count)d chapters has its own."
            )
            converted.conversion.warn(message % {"name": upload.name, "count": len(book.chapters)})
    with images.saving():
        lock_project(project.pk)
        if book:
            made = add_book(project=project, author=author, name=name, book=book)
            # The file's comments and changes are placed in the whole text, and go to their chapters from there.
            whole = copy(made[0])
            whole.text = text
            add_to_new_document(whole, edits, converted)
            Feedback([whole]).move(book.excerpts, made)
            return made, converted.conversion.warnings
        document = add_imported(project, author, name + extension if language else name, text, language)
        add_to_new_document(document, edits, converted)
    return [document], converted.conversion.warnings


def add_imported(project: Project, author: Author, name: str, text: str, language: str) -> Document:
    """For a locked project. With a language, it is code."""
    kind, name = Document.Kind.CODE if language else Document.Kind.MARKDOWN, free_name(project, name)
    return create_document(project=project, author=author, name=name, text=text, kind=kind, language=language)


def paste_html(*, project: Project, html: str, with_images: bool) -> tuple[str, list[str]]:
    images = NewImages(project)
    converted = as_markdown(open_paste(html), ImageAddresses(images if with_images else None))
    images.save()
    return converted.accepted.text.removesuffix("\n"), converted.conversion.warnings
