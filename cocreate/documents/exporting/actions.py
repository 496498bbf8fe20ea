"""Documents on their way out, as one file each time."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from cocreate.db.rows import find
from cocreate.db.transactions import restartable
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import locked
from cocreate.documents.editing.versions import seal_newest
from cocreate.documents.exporting.bibliography import CitedWorks, set_citations
from cocreate.documents.exporting.diagrams import draw_diagrams
from cocreate.documents.exporting.export_settings import settings_of
from cocreate.documents.exporting.manuscript import Manuscript, manuscript_of, with_text
from cocreate.documents.exporting.marks import Marks, marked_blocks, open_marks
from cocreate.documents.exporting.tree import tree_of
from cocreate.documents.exporting.writers.html import to_fragment, to_page
from cocreate.documents.exporting.writers.markdown import has_images, to_markdown, to_zip
from cocreate.documents.files.names import safe_name, source_name
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.projects.models import Project

MARKDOWN = "text/markdown; charset=utf-8"
CONTENT_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "odt": "application/vnd.oasis.opendocument.text",
    "epub": "application/epub+zip",
    "pdf": "application/pdf",
}


class Export(NamedTuple):
    name: str
    content_type: str
    content: bytes


class Options(NamedTuple):
    """`paper` overrides the project's. With `images`, Markdown that shows any comes in a zip with them."""

    format: str
    paper: str | None = None
    marks: bool = False
    images: bool = False


def export_document(document: Document, options: Options, *, as_book: bool = False) -> Export:
    project = document.project
    _check(options)
    if options.format == "md" and options.images and has_images(project, [document]):
        return _zip(document.name, project, [document])
    if options.format == "md":
        content_type = "text/plain; charset=utf-8" if document.is_code else MARKDOWN
        return Export(safe_name(*source_name(document)), content_type, document.text.encode())
    return _converted(project, [document], document.name if as_book else None, options)


def export_project(project: Project, document_ids: Sequence[UUID], options: Options) -> Export:
    """The documents in the order of their ids, or without any, all in the project's order."""
    _check(options)
    everything = documents_in(project)
    documents = [find(everything, pk=each) for each in dict.fromkeys(document_ids)] or list(everything)
    if not documents:
        raise Refusal(_("“%(name)s” has no documents to export.") % {"name": project.name})
    if options.format == "zip":
        return _zip(project.name, project, documents)
    if options.format != "md":
        return _converted(project, documents, project.name, options)
    text = to_markdown(manuscript_of(project, documents, book=project.name))
    if options.images and has_images(project, documents):
        return _zip(project.name, project, [Document(name=project.name, text=text)])
    return Export(safe_name(project.name, ".md"), MARKDOWN, text.encode())


def text_as(document: Document, text: str, format: str, cited: CitedWorks | None) -> bytes:
    """The file that an export of `document` would be, if it had that text. It changes nothing."""
    return _file(manuscript_of(document.project, [with_text(document, text)]), Options(format), [], {}, cited)


def _check(options: Options) -> None:
    if options.marks and options.format != "docx":
        raise Refusal(_("Only a Word file can hold suggestions and comments. Choose that format."))


def _zip(name: str, project: Project, documents: Sequence[Document]) -> Export:
    return Export(safe_name(name, ".zip"), "application/zip", to_zip(project, documents))


def _converted(project: Project, documents: Sequence[Document], book: str | None, options: Options) -> Export:
    format, properties = options.format, {}
    marks: Sequence[Marks] = []
    is_alone = len(documents) == 1 and not book
    if options.marks or (is_alone and format in ("docx", "odt")):
        documents, versions, marks = zip(*(_sealed(each, options.marks) for each in documents), strict=True)
        if is_alone:
            properties = {"cocreate-document": str(documents[0].pk), "cocreate-version": str(versions[0])}
    manuscript = manuscript_of(project, documents, book=book)
    if format in CONTENT_TYPES:
        content = _file(manuscript, options, marks if options.marks else [], properties)
        return Export(safe_name(manuscript.title, f".{format}"), CONTENT_TYPES[format], content)
    html = to_fragment(manuscript) if format == "rich" else to_page(manuscript)
    return Export(safe_name(manuscript.title, ".html"), "text/html; charset=utf-8", html.encode())


@restartable
def _sealed(document: Document, with_marks: bool) -> tuple[Document, int, Marks]:
    """The text, its version and its marks at one moment. Sealed, the version stays what the file comes back to."""
    current = locked(document)
    seal_newest(current)
    number = current.versions.values_list("number", flat=True).first() or 0
    return current, number, open_marks(current) if with_marks else Marks()


def _file(
    manuscript: Manuscript,
    options: Options,
    marks: Sequence[Marks],
    properties: Mapping[str, str],
    cited: CitedWorks | None = None,
) -> bytes:
    # lxml is slow to load.
    from cocreate.documents.exporting.writers.docx.writer import to_docx
    from cocreate.documents.exporting.writers.epub import to_epub
    from cocreate.documents.exporting.writers.odt import to_odt
    from cocreate.documents.exporting.writers.pdf import to_pdf

    settings = settings_of(manuscript.project)
    settings.paper = options.paper or settings.paper
    chapters, notes = marked_blocks(manuscript, marks) if marks else (None, [])
    tree = tree_of(manuscript, chapters)
    draw_diagrams(tree)
    if (cited := set_citations(tree, cited)) and properties:
        properties = {**properties, **cited.as_properties()}
    match options.format:
        case "docx":
            return to_docx(tree, settings, properties, notes)
        case "odt":
            return to_odt(tree, settings, properties)
        case "epub":
            return to_epub(tree, settings)
    return to_pdf(tree, settings)
