"""Documents on their way out, as one file each time."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from cocreate.db.rows import find
from cocreate.documents.actions import documents_in
from cocreate.documents.exporting.manuscript import Manuscript, manuscript_of
from cocreate.documents.exporting.to_html import to_fragment, to_page
from cocreate.documents.exporting.to_markdown import to_markdown, to_zip
from cocreate.documents.files.names import safe_name, source_name
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.projects.models import Project

MARKDOWN = "text/markdown; charset=utf-8"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


class Export(NamedTuple):
    name: str
    content_type: str
    content: bytes


def export_document(document: Document, format: str) -> Export:
    if format == "md":
        content_type = "text/plain; charset=utf-8" if document.is_code else MARKDOWN
        return Export(safe_name(*source_name(document)), content_type, document.text.encode())
    return _typeset(manuscript_of(document.project, [document], combined=False), format)


def export_project(project: Project, document_ids: Sequence[UUID], format: str) -> Export:
    """The documents in the order of their ids, or without any, all in the project's order."""
    everything = documents_in(project)
    documents = [find(everything, pk=each) for each in dict.fromkeys(document_ids)] or list(everything)
    if not documents:
        raise Refusal(_("“%(name)s” has no documents to export.") % {"name": project.name})
    if format == "zip":
        return Export(safe_name(project.name, ".zip"), "application/zip", to_zip(project, documents))
    manuscript = manuscript_of(project, documents, combined=True)
    if format == "md":
        return Export(safe_name(project.name, ".md"), MARKDOWN, to_markdown(manuscript).encode())
    return _typeset(manuscript, format)


def _typeset(manuscript: Manuscript, format: str) -> Export:
    if format == "docx":
        # python-docx is slow to load.
        from cocreate.documents.exporting.to_docx import to_docx

        return Export(safe_name(manuscript.title, ".docx"), DOCX, to_docx(manuscript))
    html = to_fragment(manuscript) if format == "rich" else to_page(manuscript)
    return Export(safe_name(manuscript.title, ".html"), "text/html; charset=utf-8", html.encode())
