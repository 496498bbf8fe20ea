"""What a document is meant to be: its brief and what it builds on, and whether its text has kept up with them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from cocreate.db.transactions import restartable
from cocreate.documents.actions import documents_in, unused_name
from cocreate.documents.editing.saving import announce_document, locked
from cocreate.documents.models import Document
from cocreate.documents.planning.outline_parser import Part, same_parts, sections_of
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Phase, Project
from cocreate.text.plain import set_texts


@dataclass(frozen=True)
class Staleness:
    """What has changed since a document was written."""

    brief: bool
    sources: list[Document]

    def __bool__(self) -> bool:
        return self.brief or bool(self.sources)


def sources_prefetch() -> "Prefetch[str]":
    return Prefetch("builds_on", Document.objects.only("name", "digest", "binned"))


def with_sources(documents: QuerySet[Document]) -> QuerySet[Document]:
    return documents.prefetch_related(sources_prefetch())


def prefetch_for_staleness(documents: QuerySet[Document]) -> list[Document]:
    """With all that `staleness_of` needs. Only those that were written from sources get them, which is slow."""
    rows = list(documents)
    prefetch_related_objects([each for each in rows if each.basis.get("digests")], sources_prefetch())
    return rows


def staleness_of(document: Document) -> Staleness:
    """An empty document has no basis, and so is never behind."""
    digests = document.basis.get("digests", {})
    sources = document.sources if digests else []
    return Staleness(
        brief=document.basis.get("brief", "") not in ("", document.brief),
        sources=[each for each in sources if digests.get(str(each.pk), each.digest) != each.digest],
    )


def _present_part(document: Document) -> Part | None:
    """What its outline says of it now. No save has to look for an outline's documents, so this is asked at need."""
    if not document.split_from_id:
        return None
    outline = document.builds_on.filter(pk=document.split_from_id, binned=False).first()
    if outline is None:
        return None
    # With the others, since a part that one of them has is not this one's.
    siblings = documents_in(document.project).filter(split_from=outline).exclude(pk=document.pk)
    earlier = [
        (document.split_name, document.split_brief),
        *siblings.values_list("split_name", "split_brief"),
    ]
    parts = sections_of(outline.text)
    at = same_parts([Part(*each) for each in earlier], parts, by_number=True).get(0)
    return None if at is None else parts[at]


def present_brief(document: Document) -> str:
    part = _present_part(document) if document.brief == document.split_brief else None
    return part.brief if part else document.brief


def takes_new_name(document: Document, part: Part) -> bool:
    """Not if the writer has named it. A name that was taken at the time has a number after it."""
    is_given = re.fullmatch(rf"{re.escape(document.split_name)}( [2-9])?", document.name)
    return bool(is_given) and document.name.casefold() != part.name.casefold()


def take_part(document: Document, part: Part, *, outline: Document | None) -> None:
    """A name or a brief that the writer has changed stays theirs."""
    if takes_new_name(document, part):
        others = documents_in(document.project).exclude(pk=document.pk).values_list("name", flat=True)
        set_texts(document, name=unused_name(part.name, others))
    if document.brief == document.split_brief:
        set_texts(document, brief=part.brief)
        document.split_brief = document.brief
    document.split_from, document.split_name = outline, part.name[:200]
    document.save(update_fields=["name", "brief", "split_brief", "split_from", "split_name"])


@restartable
def follow_outline(document: Document) -> None:
    """Before it is written or called up to date, so that neither rests on what its outline no longer says."""
    if (part := _present_part(document)) and document.split_from:
        lock_project(document.project_id)
        document.refresh_from_db(fields=["name", "brief", "split_brief", "split_name"])
        take_part(document, part, outline=document.split_from)
        announce_document(document)


@restartable
def plan_document(
    *, document: Document, brief: str | None = None, builds_on: Sequence[Document] | None = None
) -> Document:
    lock_project(document.project_id)
    current = locked(document)
    part = None if brief is None else _present_part(current)
    set_texts(current, brief=brief)
    if part and part.brief == current.brief:
        current.split_brief = current.brief
    if builds_on is not None:
        current.builds_on.set(builds_on)
        _in_dependency_order(current.project)
    if not current.is_empty:
        # A first brief or a new link is no change. Later changes to them are.
        fresh, old = current.present_basis(), current.basis
        current.basis = {
            "brief": old["brief"] or fresh["brief"],
            "digests": fresh["digests"] | old["digests"],
        }
    current.save(update_fields=["brief", "split_brief", "basis"])
    return announce_document(current)


@restartable
def mark_up_to_date(document: Document) -> Document:
    follow_outline(document)
    current = locked(document)
    current.basis = {} if current.is_empty else current.present_basis()
    current.save(update_fields=["basis"])
    return announce_document(current)


def _in_dependency_order(project: Project) -> list[Document]:
    """In the order of the list, except that a document comes after all that it builds on."""
    documents = list(with_sources(project.documents.defer("text")))
    sorter = TopologicalSorter({each: list(each.builds_on.all()) for each in documents})
    try:
        sorter.prepare()
    except CycleError as error:
        circle = " → ".join(each.name for each in error.args[1])
        raise Refusal(
            _("Documents cannot build on each other in a circle: %(names)s.") % {"names": circle}
        ) from error
    ordered: list[Document] = []
    ready: list[Document] = []
    place = {each: index for index, each in enumerate(documents)}
    while sorter.is_active():
        ready = sorted([*ready, *sorter.get_ready()], key=place.__getitem__)
        ordered.append(ready.pop(0))
        sorter.done(ordered[-1])
    return ordered


def writing_order(phase: Phase) -> list[Document]:
    own = documents_in(phase.project).filter(phase=phase).in_bulk()
    return [own[each.pk] for each in _in_dependency_order(phase.project) if each.pk in own]


def unwritten(phase: Phase) -> list[Document]:
    return [document for document in writing_order(phase) if document.is_empty]


def written_before(document: Document, *, besides: Iterable[Document]) -> list[Document]:
    """The texts that precede it in its phase."""
    order = writing_order(document.phase) if document.phase else [document]
    return [each for each in order[: order.index(document)] if not each.is_empty and each not in besides]
