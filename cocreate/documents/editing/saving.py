"""Changing a document's text. Every change, whoever makes it, goes through `write`, or `write_all` for many at once.

Typing on the page is stored as Yjs updates first, and enters the text through `save_typing`.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.db.prepared import prepared
from cocreate.db.rows import find, update_rows
from cocreate.db.transactions import restartable, slow
from cocreate.documents.editing.versions import Author, record_typing, record_version, record_versions
from cocreate.documents.editing.word_goals import Effort, record_words, words_added
from cocreate.documents.feedback.anchors import follow, follow_all
from cocreate.documents.live.updates import share_text, share_texts
from cocreate.documents.models import Document, DocumentUpdate, Version
from cocreate.errors import Conflict
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce, project_group
from cocreate.text.diff import Change, splice
from cocreate.text.merge import merge
from cocreate.text.plain import clean_text, with_lf

MAX_LENGTH = 2_000_000


def clean(text: str) -> str:
    return clean_text(text, what=_("The document"), limit=MAX_LENGTH)


def locked(document: Document) -> Document:
    """The document as it is now, with all typing in its text, held for the rest of the transaction."""
    current = find(Document.objects.select_for_update(no_key=True), pk=document.pk, binned=False)
    _take_in_typing(current, current.updates.filter(pending=True))
    return current


def all_locked(documents: QuerySet[Document]) -> list[Document]:
    """Like `locked`, for those that are not in the bin."""
    current = list(documents.select_for_update(no_key=True).filter(binned=False).order_by("pk"))
    behind = DocumentUpdate.objects.filter(document__in=current, pending=True).values_list(
        "document", flat=True
    )
    for pk in set(behind):
        document = next(each for each in current if each.pk == pk)
        _take_in_typing(document, document.updates.filter(pending=True))
    return current


def save_typing(project_id: UUID) -> None:
    """Brings the project's texts up to date with what is being typed. One statement, if they are.

    Call it before reading them, and outside a transaction, since it may have texts to compare.
    """
    _save_pending(_pending_in_project(project_id))


def save_typing_in(document_id: UUID) -> bool:
    """The same for one document. Tells whether there was any."""
    return _save_pending(_pending_in_document(document_id))


def announce_typing(document_id: UUID) -> None:
    """Saves it too. Readers do not announce it: pages that read at each event would keep each other going."""
    save_typing_in(document_id)
    for document in Document.objects.filter(pk=document_id).only("project", "name", "revision", "binned"):
        announce_document(document, edited=True)


def _pending(**lookup: UUID) -> QuerySet[DocumentUpdate, Any]:
    """Each document with the revision of its last typing."""
    updates = DocumentUpdate.objects.filter(pending=True, **lookup)
    return updates.values_list("document").annotate(Max("revision")).order_by("document_id")


@prepared
def _pending_in_project(project_id: UUID) -> QuerySet[DocumentUpdate, Any]:
    return _pending(document__project=project_id)


@prepared
def _pending_in_document(document_id: UUID) -> QuerySet[DocumentUpdate, Any]:
    return _pending(document=document_id)


def _save_pending(found: Sequence[tuple[UUID, int]]) -> bool:
    for document_id, revision in found:
        _save_up_to(document_id, revision)
    return bool(found)


@restartable
def _save_up_to(document_id: UUID, revision: int) -> None:
    """Not to the newest, or each key would make a restart's work useless."""
    for document in Document.objects.select_for_update(no_key=True).filter(pk=document_id):
        _take_in_typing(document, document.updates.filter(pending=True, revision__lte=revision))


def _take_in_typing(document: Document, pending: QuerySet[DocumentUpdate]) -> None:
    """Each update has its own revision, so a revision stands for the same text even if this is rolled back."""
    updates: list[tuple[int, Any, Any]] = list(pending.values_list("revision", "user", "changes"))
    if not updates:
        return
    text, removed, words = document.text, 0, Counter[Any]()
    for user, own in groupby(updates, lambda update: update[1]):
        before = text
        for _revision, _user, changes in own:
            text = splice(text, (Change(*each) for each in changes))
            removed += sum(end - start for start, end, _new in changes)
        words[user] += words_added(before, text)
    was_empty, is_changed = document.is_empty, text != document.text
    _store(document, text, revision=updates[-1][0])
    pending.update(pending=False)
    if is_changed:
        typists = list(dict.fromkeys(user for _revision, user, changes in updates if user and changes))
        record_typing(document, typists=typists, removed=removed)
        for user in typists:
            record_words(document, user_id=user, words=words[user])
    if was_empty != document.is_empty:
        announce_document(document)


def _store(document: Document, text: str, *, revision: int, edits: Sequence[Change] | None = None) -> None:
    if text != document.text:
        follow(document, text, edits)
    document.set_text(text)
    document.revision = revision
    document.save(update_fields=["text", "digest", "language", "basis", "revision", "updated_at"])


@restartable
def save_text(
    *,
    document: Document,
    text: str,
    base_revision: int,
    author: Author,
    base_text: str | None = None,
    keep: Literal["mine", "theirs", "both"] | None = None,
    reason: str = "",
    autosave: bool = False,
    save_id: str | None = None,
) -> Document:
    """Save a text that was made from `base_revision`.

    If the document has changed since, the changes are merged from `base_text`. Without that, or
    where they overlap and `keep` does not say whose to keep, the save is refused with the current text.
    """
    current, text = locked(document), clean(text)
    if save_id:
        if save_id in current.save_ids:
            return current
        # One for each editor, whose ids are its own prefix and a count.
        editor = save_id.rpartition(":")[0] + ":"
        current.save_ids = [
            *[each for each in current.save_ids if not each.startswith(editor)][-50:],
            save_id,
        ]
        current.save(update_fields=["save_ids"])
    if current.revision == base_revision:
        return write(current, text, author=author, reason=reason, autosave=autosave)
    merged = None if base_text is None else _merged(base_text, text, current.text, keep)
    if merged is None or merged.passages:
        raise Conflict(
            _("“%(name)s” was changed by someone else meanwhile, so this text was not saved.")
            % {"name": current.name},
            text=current.text,
            revision=current.revision,
            overlaps=merged.passages if merged else [],
        )
    if merged.overlaps and keep == "theirs":
        require_role(author.user, current.project_id, EDITOR)
        record_version(current, text=text, author=author, reason=_("Set aside in a conflict"), autosave=False)
        record_version(
            current, text=current.text, author=author, reason=_("Kept in a conflict"), autosave=False
        )
    # A version of its own, so that the other side's text stays in the history.
    return write(current, merged.text, author=author, reason=reason)


class Merged(NamedTuple):
    text: str
    overlaps: bool
    # Those on which the writer has yet to choose a side.
    passages: list[dict[str, str]]


@slow
def _merged(base: str, mine: str, theirs: str, keep: str | None) -> Merged:
    merged = merge(with_lf(base), mine, theirs)
    passages = merged.passages() if merged.overlaps and not keep else []
    return Merged(merged.text(keep=keep or "mine"), bool(merged.overlaps), passages)


def write(
    document: Document,
    text: str,
    *,
    author: Author,
    reason: str,
    autosave: bool = False,
    edits: Sequence[Change] | None = None,
    language: str = "",
    effort: Effort = Effort.WRITING,
) -> Document:
    """For a locked document. Refuses a viewer. `edits` say exactly what changed, where the caller knows."""
    text = clean(text)
    if text == document.text:
        return document
    require_role(author.user, document.project_id, EDITOR)
    share_text(document, text, run_id=author.run_id)
    if effort is not Effort.NONE:
        record_words(document, user_id=author.user.pk, words=words_added(document.text, text), effort=effort)
    was_empty = document.is_empty
    document.language = language or document.language
    _store(document, text, revision=document.revision + 1, edits=edits)
    record_version(document, text=text, author=author, reason=reason, autosave=autosave)
    return announce_document(document, edited=was_empty == document.is_empty, run_id=author.run_id)


class Rewrite(NamedTuple):
    document: Document
    text: str
    edits: Sequence[Change] | None = None


def write_all(rewrites: Sequence[Rewrite], *, author: Author, reason: str) -> list[Version]:
    """Like `write` for each, with no statement for each. For locked documents of one project. It counts no words."""
    if not (
        due := [each._replace(text=clean(each.text)) for each in rewrites if each.text != each.document.text]
    ):
        return []
    require_role(author.user, due[0].document.project_id, EDITOR)
    share_texts(due, run_id=author.run_id)
    follow_all(due)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    rows: dict[UUID, list[int | str]] = {}
    for document, text, _edits in due:
        was_empty = document.is_empty
        document.set_text(text)
        document.revision += 1
        rows[document.pk] = [text, document.digest, document.revision, str(now)]
        if was_empty != document.is_empty:
            document.save(update_fields=["basis"])
        announce_document(document, edited=was_empty == document.is_empty, run_id=author.run_id)
    update_rows(Document, ["text", "digest", "revision", "updated_at"], rows)
    return record_versions([each.document for each in due], author=author, reason=reason)


def write_in_turn(document: Document, texts: Sequence[str], *, author: Author, reason: str) -> Document:
    """For a document that has just been created empty. Each text that differs from the one before gets a version."""
    require_role(author.user, document.project_id, EDITOR)
    *earlier, last = [text for before, text in pairwise(["", *map(clean, texts)]) if text != before] or [""]
    Version.objects.bulk_create(
        Version(
            document=document,
            number=number,
            text=text,
            language=document.language,
            user=author.user,
            reason=reason,
        )
        for number, text in enumerate(earlier, 1)
    )
    document.text = earlier[-1] if earlier else ""
    return write(document, last, author=author, reason=reason, effort=Effort.NONE)


def announce_document(
    document: Document, kind: str = "document", *, edited: bool = False, run_id: UUID | None = None
) -> Document:
    """`edited` says that only the text has changed, and not from or to nothing."""
    # The text stays out, because a socket closes on a message over 1 MiB.
    event = {"document_id": document.pk, "name": document.name, "revision": document.revision}
    if run_id:
        # Not `run_id`, by which clients know a run's own events.
        event["written_by"] = str(run_id)
    announce(
        project_group(document.project_id),
        {"type": kind, "binned": document.binned, "edited": edited, **event},
    )
    return document
