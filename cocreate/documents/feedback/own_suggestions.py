"""The suggestions that a person makes. Viewers make them like anyone else."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Sum
from django.db.models.functions import Length
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.documents.editing.saving import MAX_LENGTH, announce_document, clean, locked
from cocreate.documents.feedback.anchors import require_within
from cocreate.documents.feedback.suggestions import (
    Edit,
    add_suggestions,
    locate_edits,
    no_longer_open,
    open_suggestions,
)
from cocreate.documents.models import Document, Suggestion
from cocreate.errors import Conflict, Forbidden, Refusal

MOST_OPEN = 2000


@transaction.atomic
def save_suggestion(
    *,
    user: User,
    document: Document,
    start: int,
    old: str,
    new: str,
    before: str = "",
    after: str = "",
    reason: str = "",
    id: UUID | None = None,
    group: UUID | None = None,
) -> Suggestion:
    """Makes it or, if the user has an open one with this `id`, changes that."""
    current, old, new = locked(document), clean(old), clean(new)
    if old == new:
        raise Refusal(_("The new text is the same as the old, so nothing was changed."))
    earlier = Suggestion.objects.filter(pk=id).first() if id else None
    if earlier:
        _require_own_and_open(earlier, user, current)
    suggestion = earlier or Suggestion(by_person=True, user=user, **({"id": id} if id else {}))
    suggestion.start = _nearest(current.text, start, old, before=before, after=after)
    suggestion.old, suggestion.new, suggestion.group = old, new, group
    suggestion.reason = clean(reason) or suggestion.reason
    _require_room(current, suggestion)
    if earlier:
        earlier.save(update_fields=["start", "old", "new", "reason", "group"])
        announce_document(current, "suggestion")
    else:
        add_suggestions(current, [suggestion])
    return suggestion


@transaction.atomic
def suggest_as(*, user: User, name: str, document: Document, edits: Sequence[Edit]) -> list[Suggestion]:
    """For a program that works in the user's name. Gives those that were not open already."""
    current = locked(document)
    known = set(open_suggestions(current).values_list("start", "old", "new"))
    made = []
    for edit, (start, end, new) in zip(edits, locate_edits(current.text, edits), strict=True):
        if (old := current.text[start:end]) != new and (start, old, new) not in known:
            about = {"by_person": True, "user": user, "author_name": name, "reason": clean(edit.reason)}
            made.append(Suggestion(start=start, old=old, new=new, **about))
    add_suggestions(current, made)
    if made:
        # The others are counted with it, now that they are stored.
        _require_room(current, made[-1])
    return made


@transaction.atomic
def withdraw_suggestion(*, user: User, suggestion: Suggestion) -> None:
    current = locked(suggestion.document)
    for latest in current.suggestions.filter(pk=suggestion.pk):
        _require_own_and_open(latest, user, current)
        latest.delete()
        announce_document(current, "suggestion")


def _require_own_and_open(suggestion: Suggestion, user: User, document: Document) -> None:
    if (suggestion.user_id, suggestion.document_id) != (user.pk, document.pk):
        raise Forbidden(_("Only its author can change or withdraw a suggestion."))
    if suggestion.status != Suggestion.Status.OPEN:
        raise no_longer_open()


def _nearest(text: str, start: int, old: str, *, before: str, after: str) -> int:
    """Others may be typing, so `start` is only near the place, and the text on one side may have changed too."""
    if not (before or old or after):
        require_within(start, start, length=len(text))
    sides = [(before, after), *([(before, ""), ("", after)] if before and after else [])]
    for left, right in sides:
        wanted, expected = left + old + right, max(start - len(left), 0)
        found = {text.find(wanted, expected), text.rfind(wanted, 0, expected + len(wanted))} - {-1}
        if found:
            return min(found, key=lambda place: abs(place - expected)) + len(left)
    raise Conflict(_("The document has changed since this was selected. Select it again."))


def _require_room(document: Document, suggestion: Suggestion) -> None:
    """Each page that opens the document is sent them all."""
    others = open_suggestions(document).filter(by_person=True, by_guest=False).exclude(pk=suggestion.pk)
    used = others.aggregate(
        count=Count("pk"), length=Sum(Length("old") + Length("new") + Length("reason"), default=0)
    )
    length = len(suggestion.old) + len(suggestion.new) + len(suggestion.reason)
    if used["count"] >= MOST_OPEN or used["length"] + length > 2 * MAX_LENGTH:
        raise Refusal(_("This document has no room for more suggestions. Accept or reject some first."))
