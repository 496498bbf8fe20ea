"""Taking what a turn did out of the documents when it is set aside, and putting it back. What people changed stays."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import BaseModel

from cocreate.conversations.models import Message
from cocreate.db.transactions import slow
from cocreate.documents.actions import update_document
from cocreate.documents.editing.find_replace import carry_over
from cocreate.documents.editing.history import Switched, switch_version
from cocreate.documents.editing.saving import all_locked, announce_document
from cocreate.documents.editing.versions import Author, seal_newest
from cocreate.documents.feedback.anchors import PositionMap
from cocreate.documents.feedback.suggestions import open_suggestions
from cocreate.documents.models import Document, Replacement, Suggestion, Version
from cocreate.errors import Conflict
from cocreate.projects.actions import lock_project
from cocreate.text.diff import changes

Status = Suggestion.Status


class Withdrawn(BaseModel):
    """One document's suggestions, and the version in whose text they were last placed."""

    document_id: UUID
    version_id: UUID | None
    ids: list[UUID]


class Record(BaseModel):
    """Its fields are keys of the `extra` of a turn's message."""

    # The versions that were undone with it and have not come back.
    undone_versions: list[UUID] = []
    # For each of its versions, the one that last took that out or put it back.
    switched_by: dict[UUID, UUID] = {}
    # The versions and replacements of which a part could not come back.
    partly_back: set[UUID] = set()
    # The documents from which a part could not be taken out.
    partly_out: set[UUID] = set()
    binned_documents: list[UUID] = []
    withdrawn_suggestions: list[Withdrawn] = []

    def store_in(self, message: Message) -> None:
        others = {key: value for key, value in message.extra.items() if key not in Record.model_fields}
        message.extra = {**others, **self.model_dump(mode="json", exclude_defaults=True)}


def take_out(message: Message) -> set[UUID]:
    """Gives the documents in which some of its writing stays. The caller saves `message.extra`."""
    record, author = Record.model_validate(message.extra), Author(message.conversation.user)
    # Before any document, as elsewhere: the next turn in this transaction may need it.
    lock_project(message.conversation.project_id)
    record.withdrawn_suggestions += _withdraw_suggestions(message)
    own = Version.objects.filter(run_id__in=message.runs.values("pk"), undone=False, document__binned=False)
    staying = set()
    for step in reversed(_steps(own)):
        if isinstance(step, Replacement):
            undone = carry_over(own.filter(replacements=step), author=author, back=True)
            record.undone_versions += undone.version_ids
            staying |= {each.pk for each in undone.edited_since}
        elif not (switched := _switch(step, record, author, back=True)):
            staying.add(step.document_id)
        elif switched.version_id:
            record.undone_versions.append(step.pk)
            if not switched.is_whole:
                record.partly_out.add(step.document_id)
    record.binned_documents += bin_unused_documents(message)
    record.store_in(message)
    return staying | record.partly_out


def put_back(message: Message) -> None:
    """A version of which nothing can come back is tried again the next time. The caller saves `message.extra`."""
    record, author = Record.model_validate(message.extra), Author(message.conversation.user)
    lock_project(message.conversation.project_id)
    for document in Document.objects.filter(pk__in=record.binned_documents, binned=True):
        update_document(document=document, binned=False)
    own, record.undone_versions = Version.objects.filter(pk__in=record.undone_versions), []
    for step in _steps(own):
        if isinstance(step, Replacement):
            if carry_over(own.filter(replacements=step), author=author, back=False).edited_since:
                record.partly_back.add(step.pk)
        # Asked only now, since an earlier step may have been the split that it comes from.
        elif step.document.binned:
            continue
        elif not (switched := _switch(step, record, author, back=False)):
            record.undone_versions.append(step.pk)
        elif not switched.is_whole:
            record.partly_back.add(step.pk)
    for withdrawn in record.withdrawn_suggestions:
        _reopen(withdrawn)
    record.binned_documents, record.withdrawn_suggestions = [], []
    record.store_in(message)


def _switch(version: Version, record: Record, author: Author, *, back: bool) -> Switched | None:
    try:
        switched = switch_version(
            version=version, last_switch=record.switched_by.get(version.pk), author=author, back=back
        )
    except Conflict:
        return None
    if switched.version_id:
        record.switched_by[version.pk] = switched.version_id
    elif not back:
        record.switched_by.pop(version.pk, None)
    return switched


def _steps(versions: QuerySet[Version]) -> list[Version | Replacement]:
    """In the order in which they were made. A replacement stands for all of its versions."""
    replacements = Replacement.objects.filter(versions__in=versions).distinct()
    steps: list[Version | Replacement] = [
        *versions.filter(replacements=None).order_by("number"),
        *replacements,
    ]
    return sorted(steps, key=lambda each: each.created_at)


def bin_unused_documents(message: Message) -> list[UUID]:
    """Those that its turn made, and that have no text, comments, open suggestions or drafts of other members."""
    conversation = message.conversation
    made = Document.objects.filter(project=conversation.project_id, run_id__in=message.runs.values("pk"))
    in_use = made.filter(
        Q(comments__isnull=False)
        | Q(suggestions__status=Status.OPEN)
        | Q(
            drafts__user__in=conversation.project.memberships.exclude(user=conversation.user_id).values(
                "user"
            )
        )
    )
    unused = [each for each in all_locked(made.exclude(pk__in=in_use)) if each.is_empty]
    return [update_document(document=each, binned=True).pk for each in unused]


def _withdraw_suggestions(message: Message) -> list[Withdrawn]:
    own = Suggestion.objects.filter(run_id__in=message.runs.values("pk"), status=Status.OPEN)
    found = []
    for document in all_locked(Document.objects.filter(pk__in=own.values("document"))):
        # Or typing would change that version's text.
        seal_newest(document)
        newest = document.versions.values_list("pk", flat=True).first()
        ids = list(own.filter(document=document).values_list("pk", flat=True))
        own.filter(document=document).update(status=Status.STALE)
        found.append(Withdrawn(document_id=document.pk, version_id=newest, ids=ids))
        announce_document(document, "suggestion")
    return found


def _reopen(withdrawn: Withdrawn) -> None:
    """One whose passage has changed stays stale, as it would be had it been open."""
    for document in all_locked(Document.objects.filter(pk=withdrawn.document_id)):
        versions = (
            document.versions.filter(pk=withdrawn.version_id)
            if withdrawn.version_id
            else Version.objects.none()
        )
        then = versions.values_list("text", flat=True).first() or ""
        suggestions = list(document.suggestions.filter(pk__in=withdrawn.ids, status=Status.STALE))
        starts = _starts(then, document.text, [(each.start, each.end) for each in suggestions])
        standing = set(open_suggestions(document).filter(by_person=False).values_list("start", "old", "new"))
        for each, start in zip(suggestions, starts, strict=True):
            if start is None or (start, each.old, each.new) in standing:
                continue
            if document.text.startswith(each.old, start):
                each.start, each.status = start, Status.OPEN
        Suggestion.objects.bulk_update(suggestions, ["start", "status"])
        announce_document(document, "suggestion")


@slow
def _starts(before: str, text: str, passages: Sequence[tuple[int, int]]) -> list[int | None]:
    positions = PositionMap(before, text, changes(before, text))
    return [positions.start_of(start, end) for start, end in passages]
