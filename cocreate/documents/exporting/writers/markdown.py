"""Several documents as one Markdown file, or as a zip with a file for each."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import count
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.translation import gettext as _

from cocreate.documents.exporting.manuscript import Chapter, Manuscript
from cocreate.documents.files.images import ADDRESS, bytes_of, file_name_of, own_image, url_of
from cocreate.documents.files.names import safe_name, source_name
from cocreate.documents.files.zips import OWN_ZIP
from cocreate.documents.models import Document, Image
from cocreate.projects.models import Project
from cocreate.text.markdown_escaping import escape


def to_markdown(manuscript: Manuscript) -> str:
    contents = "\n".join(
        f"{'  ' * (level - 1)}- [{escape(text)}](#{anchor})" for level, text, anchor in manuscript.contents
    )
    # As headings, these two would take anchors that the contents count on.
    front = [f"**{escape(manuscript.title)}**", _("Contents"), contents]
    return "\n\n".join([*front, *map(_closed, manuscript.chapters)]) + "\n"


def _closed(chapter: Chapter) -> str:
    """A code block that was left open would swallow the documents after it."""
    source, last = chapter.source.strip("\n"), chapter.tokens[-1]
    if last.type == "fence" and last.map and last.map[1] - last.map[0] - 1 == len(last.content.splitlines()):
        return f"{source}\n{last.markup}"
    return source


def has_images(project: Project, documents: Sequence[Document]) -> bool:
    addresses = {found[0] for each in documents if not each.is_code for found in ADDRESS.finditer(each.text)}
    return any(own_image(project, address) for address in addresses)


def to_zip(project: Project, documents: Sequence[Document]) -> bytes:
    output = BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        archive.comment = OWN_ZIP
        add_documents(archive, project, documents)
    return output.getvalue()


def add_documents(
    archive: ZipFile,
    project: Project,
    documents: Iterable[Document],
    *,
    folder: str = "",
    images: Iterable[Image] = (),
) -> None:
    """With the images that they show, and any further `images`."""
    files: dict[str, Image] = {}

    def path_of(address: str) -> str:
        if not (image := own_image(project, address)):
            return address
        path = f"images/{file_name_of(image)}"
        files[path] = image
        return path

    taken = set[str]()
    for document in documents:
        text = (
            document.text if document.is_code else ADDRESS.sub(lambda found: path_of(found[0]), document.text)
        )
        archive.writestr(folder + _unique_name(document, taken), text)
    for image in images:
        path_of(url_of(image))
    for path, image in files.items():
        archive.writestr(folder + path, bytes_of(image))


def _unique_name(document: Document, taken: set[str]) -> str:
    """Windows and macOS take names that differ only in case or composition for the same file."""
    stem, extension = source_name(document)
    stem = normalize("NFC", stem)
    names = (safe_name(stem, f" {number}{extension}" if number > 1 else extension) for number in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
