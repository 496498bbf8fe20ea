"""Making a document of each lesson or chapter in an outline."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from cocreate.db.rows import update_rows
from cocreate.db.transactions import restartable
from cocreate.documents.actions import add_documents, documents_in, put_in_order
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import plan_document, take_part, takes_new_name
from cocreate.documents.planning.outline_parser import Part, parts_of, same_parts, sections_of
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Phase
from cocreate.projects.phases import phase_after
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import set_texts

MOST = 1000


def made_from(outline: Document) -> list[Document]:
    """The documents that its parts already have."""
    return list(_documents_of(outline, parts_of(outline.text)).values())


def _documents_of(outline: Document, parts: Sequence[Part]) -> dict[str, Document]:
    """By the name of their part."""
    linked = list(documents_in(outline.project).filter(builds_on=outline))
    own = [each for each in linked if each.split_from_id == outline.pk]
    # Also those that were not chosen, or one of them could lose its document to another.
    names = {part.name for part in parts}
    every = [*parts, *(part for part in sections_of(outline.text) if part.name not in names)]
    pairs = same_parts([Part(each.split_name, each.split_brief) for each in own], every)
    found = {each.name: each for each in linked if each.split_from_id != outline.pk}
    found |= {every[now].name: own[before] for before, now in pairs.items()}
    return {name: document for name, document in found.items() if name in names}


def require_few_enough(count: int) -> None:
    if count > MOST:
        raise Refusal(
            _("That would make %(count)d documents; the limit is %(limit)d.")
            % {"count": count, "limit": MOST}
        )


def phase_for_parts(outline: Document) -> Phase | None:
    return outline.phase and (phase_after(outline.phase) or outline.phase)


@restartable
def split_outline(
    *, outline: Document, author: Author, parts: Sequence[Part] | None = None, phase: Phase | None = None
) -> list[Document]:
    """By default all its parts, in the phase after its own. A part made before only gets its new name, brief and place."""
    parts = parts_of(outline.text) if parts is None else parts
    if not parts:
        raise Refusal(
            _("No lessons or chapters were found in “%(name)s”. Give each a heading or a list item.")
            % {"name": outline.name}
        )
    require_few_enough(len(parts))
    project, phase = outline.project, phase or phase_for_parts(outline)
    parts = [Part(" ".join(part.name.split()), part.brief) for part in parts]
    own = {(part.name, part.brief) for part in sections_of(outline.text)}
    lock_project(project.pk)
    require_role(author.user, project.pk, EDITOR)
    known, made, new = _documents_of(outline, parts), [], []
    # Their names first come free, since "Lesson 2" may be about to become "Lesson 3".
    renamed = [
        known[part.name] for part in parts if part.name in known and takes_new_name(known[part.name], part)
    ]
    update_rows(Document, ["name"], {each.pk: [str(each.pk)] for each in renamed})
    first = next(iter(sorted(known.values(), key=lambda each: each.position)), None)
    for part in parts:
        # A part that the caller worded is not the outline's to change.
        source = outline if (part.name, part.brief) in own else None
        if document := known.pop(part.name, None):
            take_part(document, part, outline=source)
            made.append(plan_document(document=document))
        else:
            document = Document(name=part.name, phase=phase, split_from=source, split_name=part.name[:200])
            document.run_id = author.run_id
            set_texts(document, brief=part.brief)
            document.split_brief = document.brief
            made.append(document)
            new.append(document)
    add_documents(project=project, documents=new)
    link = Document.builds_on.through
    link.objects.bulk_create(link(from_document=each, to_document=outline) for each in new)
    if first:
        put_in_order(project, [each.pk for each in made], at=first.pk)
    return made
