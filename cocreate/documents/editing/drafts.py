"""A draft's end: saved as a version, left as suggestions, put on offer, or thrown away."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.db.transactions import restartable, slow
from cocreate.documents.editing.saving import announce_document, clean, locked, write
from cocreate.documents.editing.splicing import continued, unopened
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import suggest_changes
from cocreate.documents.models import Document, Draft, Version
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.diff import Change, changes, moved, paragraph_changes, splice
from cocreate.text.merge import merge


def offered(document: Document, user: User) -> QuerySet[Draft]:
    return document.drafts.filter(user=user).exclude(hold="")


def outcome(draft: Draft, current: str) -> tuple[str, bool]:
    """The current text with the draft in it, and whether that overrides an edit made meanwhile."""
    if current == draft.base_text:
        return draft.text, False
    return _rebased(draft.base_text, draft.text, current, draft.start, draft.end)


@slow
def _rebased(base: str, text: str, current: str, start: int, end: int) -> tuple[str, bool]:
    if (now := moved(start, end, changes(base, current))) is not None:
        new = text[start : len(text) - len(base) + end]
        return splice(current, [Change(now, now + end - start, new)]), False
    merged = merge(base, text, current)
    return merged.text(keep="mine"), bool(merged.overlaps)


@restartable
def finish_draft(*, draft: Draft, author: Author, hold: str = "") -> Document:
    """Save it, unless there is a reason to ask the writer first. Then `draft.hold` says which."""
    current = locked(draft.document)
    text, overrides = outcome(draft, current.text)
    if hold or overrides:
        return _offer(draft, hold or Draft.Hold.OVERLAP)
    return _save(draft, current, text, author)


@restartable
def keep_draft(*, draft: Draft, author: Author) -> Document:
    current = locked(draft.document)
    draft = find(offered(current, author.user), pk=draft.pk)
    return _save(draft, current, outcome(draft, current.text)[0], Author(author.user, draft.mode))


@transaction.atomic
def discard_draft(draft: Draft) -> None:
    draft.delete()
    announce_document(draft.document, "suggestion")


def offer_unfinished(run_id: UUID, *, streamed: str) -> None:
    """Keep what a run had written when it ended."""
    for draft in Draft.objects.filter(run_id=run_id, hold=""):
        source = "".join(draft.sources[len(draft.finished) :][:1])
        part = streamed[draft.streamed :]
        part = continued(draft.tail, part.removeprefix(draft.tail)) if part.startswith(draft.tail) else part
        draft.tail = unopened(part, source, is_code=draft.document.is_code) or draft.tail
        if draft.finished or draft.tail.strip():
            _offer(draft, Draft.Hold.UNFINISHED)
        else:
            draft.delete()


def _offer(draft: Draft, hold: str) -> Document:
    draft.hold = hold
    draft.save(update_fields=["hold", "tail"])
    return announce_document(draft.document, "suggestion")


def _save(draft: Draft, current: Document, text: str, author: Author) -> Document:
    earlier_text = current.text
    if draft.as_suggestions:
        _suggest(draft, current, text, author)
    else:
        write(current, text, author=author, reason=draft.reason, language=draft.new_language)
    # Suggestions bring it up to date once they are offered, as they do a translation.
    if draft.basis and not current.is_empty and draft.basis != current.basis:
        if current.text != earlier_text:
            Version.objects.filter(pk__in=current.versions.values("pk")[:1]).update(other_basis=current.basis)
        current.basis = draft.basis
        current.save(update_fields=["basis"])
        announce_document(current)
    Draft.objects.filter(pk=draft.pk).delete()
    return announce_document(current, "suggestion") if draft.hold else current


def _suggest(draft: Draft, current: Document, text: str, author: Author) -> None:
    """Without the draft's reason, which is what the writer said in their own conversation."""
    require_role(author.user, current.project_id, EDITOR)
    found = _paragraph_changes(current.text, clean(text))
    agent = Author(author.user, draft.mode, draft.run_id)
    made = suggest_changes(current, found, author=agent, new_language=draft.new_language)
    draft.suggested = len({each.group or each.pk for each in made})


_paragraph_changes = slow(paragraph_changes)
