"""Making a document of each lesson or chapter in an outline."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.documents.actions import create_document, documents_in, free_name
from cocreate.documents.models import Document
from cocreate.documents.outline_parts import Part, parts_of
from cocreate.documents.planning import plan_document
from cocreate.documents.versions import Author
from cocreate.errors import Refusal
from cocreate.projects.models import Phase
from cocreate.projects.phases import phase_after

MOST = 100


def made_from(outline: Document) -> list[Document]:
    """The documents that its parts already have."""
    return list(_built_on(outline).filter(name__in=map(_name_of, parts_of(outline.text))))


def _built_on(outline: Document) -> QuerySet[Document]:
    return documents_in(outline.project).filter(builds_on=outline)


def _name_of(part: Part) -> str:
    return " ".join(part.name.split())


def phase_for_parts(outline: Document) -> Phase | None:
    return outline.phase and (phase_after(outline.phase) or outline.phase)


@transaction.atomic
def split_outline(
    *, outline: Document, author: Author, parts: Sequence[Part] | None = None, phase: Phase | None = None
) -> list[Document]:
    """By default all its parts, in the phase after its own. A part made before only gets its new brief, unless that was edited."""
    parts = parts_of(outline.text) if parts is None else parts
    if not parts:
        raise Refusal(
            _("No lessons or chapters were found in “%(name)s”. Give each a heading or a list item.")
            % {"name": outline.name}
        )
    if len(parts) > MOST:
        raise Refusal(
            _("That would make %(count)d documents; the limit is %(limit)d.")
            % {"count": len(parts), "limit": MOST}
        )
    project, phase = outline.project, phase or phase_for_parts(outline)
    known = {each.name: each for each in _built_on(outline)}
    made = []
    for part in parts:
        name = _name_of(part)
        document = known.pop(name, None) or create_document(
            project=project, author=author, name=free_name(project, name), phase=phase
        )
        document.builds_on.add(outline)
        if document.brief == document.split_brief:
            document = plan_document(document=document, brief=part.brief)
            document.split_brief = document.brief
            document.save(update_fields=["split_brief"])
        made.append(document)
    return made
