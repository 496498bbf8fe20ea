"""The style in which a project's exports set citations: one of those in `csl`, or an uploaded one."""

import json
from pathlib import Path
from xml.etree import ElementTree

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.files.uploads import Upload
from cocreate.documents.models import CitationStyle
from cocreate.errors import Refusal
from cocreate.projects.actions import announce_project
from cocreate.projects.models import Project

Name = CitationStyle.Name
LARGEST_STYLE = 1024 * 1024
NAMESPACES = {"": "http://purl.org/net/xbiblio/csl"}


def style_of(project: Project) -> CitationStyle:
    return CitationStyle.objects.filter(project=project).first() or CitationStyle(project=project)


def csl_of(project: Project, name: Name | None = None) -> bytes:
    """Of that style, or else of the project's."""
    style = style_of(project)
    if (chosen := name or style.name) != Name.UPLOADED:
        return Path(__file__).with_name("csl").joinpath(f"{chosen}.csl").read_bytes()
    if not style.uploaded_csl:
        raise Refusal(_("This project has no uploaded style. Upload a CSL file first."))
    return style.uploaded_csl.encode()


def choose_style(*, project: Project, name: Name) -> CitationStyle:
    csl_of(project, name)
    return _saved(project, name=name)


def upload_style(*, project: Project, upload: Upload) -> CitationStyle:
    """It becomes the project's style, in place of any that was uploaded before."""
    not_a_style = upload.refusal(_("“%(name)s” is not a citation style in CSL."))
    if len(upload.data) > LARGEST_STYLE:
        raise not_a_style
    text = upload.text().strip().lstrip("\ufeff")
    # It is stored as UTF-8, whatever its declaration says.
    text = text.partition("?>")[2].lstrip() if text.startswith("<?xml") else text
    try:
        # No style has one, and its entities could fill the memory.
        root = None if "<!DOCTYPE" in text else ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise not_a_style from error
    if root is None or root.find("info", NAMESPACES) is None:
        raise not_a_style
    # pandoc would look for that one on the web.
    if (parent := root.find("info/link[@rel='independent-parent']", NAMESPACES)) is not None:
        message = _("“%(name)s” only points to another style. Upload that one: %(address)s")
        raise upload.refusal(message, address=parent.get("href", "")[:200])
    try:
        _try_out(text)
    except pandoc.PandocError as error:
        raise Refusal(f"{not_a_style} {error.reason}") from error
    title = " ".join(root.findtext("info/title", upload.name, NAMESPACES).split())[:200]
    return _saved(project, name=Name.UPLOADED, uploaded_title=title, uploaded_csl=text)


def _try_out(csl: str) -> None:
    """Now, or each later export would fail."""
    files = {"style.csl": csl.encode(), "works.json": json.dumps([{"id": "a", "title": "A"}]).encode()}
    pandoc.run(["--citeproc", "--csl=style.csl", "--bibliography=works.json", "--to=plain"], b"[@a]", files)


@transaction.atomic
def _saved(project: Project, **fields: str) -> CitationStyle:
    announce_project(project.pk)
    return CitationStyle.objects.update_or_create(project=project, defaults=fields)[0]
