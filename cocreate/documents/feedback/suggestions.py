"""Exact edits of passages: applied at once, or left as suggestions for the writer to settle."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.db.rows import next_number
from cocreate.db.transactions import restartable
from cocreate.documents.editing.saving import announce_document, clean, locked, write
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document, Suggestion
from cocreate.errors import Conflict, Refusal
from cocreate.text.cjk import UNSPACED
from cocreate.text.diff import Change, splice

Status = Suggestion.Status


class Edit(NamedTuple):
    find: str
    replace: str
    reason: str = ""
    # Which occurrence is meant, where the caller knows.
    start: int | None = None


def open_suggestions(document: Document) -> QuerySet[Suggestion]:
    return document.suggestions.filter(status=Status.OPEN)


def no_longer_open() -> Conflict:
    return Conflict(_("That suggestion is no longer open: it was settled, or its passage has changed."))


def _is_remark(suggestion: Suggestion) -> bool:
    return suggestion.old == suggestion.new


def locate_edits(text: str, edits: Sequence[Edit]) -> list[Change]:
    """Each passage must occur exactly once or have its `start`, or none of the edits is made."""
    located = []
    for edit in edits:
        passage = clean(edit.find)
        start = text.find(passage, edit.start)
        if start < 0 or not passage:
            raise Refusal(
                _("“%(passage)s” is not in the document, so nothing was changed.") % {"passage": passage}
            )
        if edit.start is None and text.find(passage, start + 1) >= 0:
            message = _(
                "“%(passage)s” occurs more than once, so nothing was changed. Quote more of the text around it."
            )
            raise Refusal(message % {"passage": passage})
        located.append(Change(start, start + len(passage), clean(edit.replace)))
    if any(first.end > second.start for first, second in pairwise(sorted(located))):
        raise Refusal(_("Two of the edits overlap, so nothing was changed. Join them into one."))
    if splice(text, located) == text:
        raise Refusal(_("The new text is the same as the old, so nothing was changed."))
    return located


@restartable
def apply_edits(
    *,
    document: Document,
    edits: Sequence[Edit],
    author: Author,
    reason: str,
    then: Callable[[str], str] | None = None,
) -> Document:
    """`then` may change the edited text further, within the same version."""
    current = locked(document)
    located = locate_edits(current.text, edits)
    edited = splice(current.text, located)
    text = then(edited) if then else edited
    return write(current, text, author=author, reason=reason, edits=located if text == edited else None)


@transaction.atomic
def suggest(
    *, document: Document, edits: Sequence[Edit], author: Author, private_to: UUID | None = None
) -> list[Suggestion]:
    current = locked(document)
    reasons = [clean(edit.reason) for edit in edits]
    return suggest_changes(
        current, locate_edits(current.text, edits), author=author, reasons=reasons, private_to=private_to
    )


def suggest_changes(
    document: Document,
    changes: Sequence[Change],
    *,
    author: Author,
    reasons: Sequence[str] = (),
    private_to: UUID | None = None,
    new_language: str = "",
) -> list[Suggestion]:
    """The agent's, for a locked document. One that is open already is given, and not made again.

    Those that port it to a `new_language` are one group, since half a port is in neither language.
    """
    known = {
        (each.start, each.old, each.new): each for each in open_suggestions(document).filter(by_person=False)
    }
    about = {
        "mode": author.mode,
        "run_id": author.run_id,
        "private_to_id": private_to,
        "new_language": new_language,
        "group": uuid4() if new_language else None,
    }
    made = [
        known.get((start, old, new)) or Suggestion(start=start, old=old, new=new, reason=reason, **about)
        for (start, end, new), reason in zip(changes, reasons or repeat(""), strict=False)
        if (old := document.text[start:end]) != new
    ]
    add_suggestions(document, [each for each in made if each._state.adding])
    return made


def add_suggestions(document: Document, suggestions: Sequence[Suggestion]) -> None:
    for number, each in enumerate(suggestions, next_number(document.suggestions.all(), "number")):
        each.document, each.number = document, number
    Suggestion.objects.bulk_create(suggestions)
    announce_document(document, "suggestion")


def _as_sentence(passage: str, text: str) -> list[re.Match[str]]:
    return [
        found
        for found in re.finditer(re.escape(passage) + r"(?![A-Za-z])", text)
        if not re.search(r"(\w|[,，]) ?\Z", text[max(found.start() - 2, 0) : found.start()])
    ]


def _as_words(passage: str, text: str) -> list[re.Match[str]]:
    """Not within a longer word, in the scripts that have spaces."""
    letter = rf"[^\W{UNSPACED}]"
    before = f"(?<!{letter})" if re.match(letter, passage[:1]) else ""
    after = f"(?!{letter})" if re.match(letter, passage[-1:]) else ""
    return list(re.finditer(before + re.escape(passage) + after, text))


@transaction.atomic
def suggest_throughout(
    *, document: Document, edit: Edit, author: Author, private_to: UUID | None = None
) -> list[Suggestion]:
    """Wherever the passage stands as a whole sentence or, if it nowhere does, wherever it stands."""
    current = locked(document)
    places = _as_sentence(edit.find, current.text) or re.finditer(re.escape(edit.find), current.text)
    edits = [edit._replace(start=found.start()) for found in places]
    return suggest(document=current, edits=edits or [edit], author=author, private_to=private_to)


@transaction.atomic
def suggest_for_memory(
    *, document: Document, edit: Edit, memory_id: UUID, private_to: UUID | None = None
) -> int:
    """Wherever the passage still stands and has no open suggestion. Gives their number.

    One that changes nothing is a remark. It is made once, and takes the place of the memory's earlier remark there.
    """
    current, new = locked(document), clean(edit.replace)
    sentences = _as_sentence(edit.find, current.text) if edit.find.endswith(tuple(".!?。！？")) else []
    places = sentences or _as_words(edit.find, current.text)
    standing = list(open_suggestions(current))
    if new == edit.find:
        if any(_is_remark(each) and (each.memory_id, each.old) == (memory_id, new) for each in standing):
            open_suggestions(current).filter(memory_id=memory_id, old=new, new=new).update(reason=edit.reason)
            announce_document(current, "suggestion")
            return 0
        places, standing = places[:1], []
    taken = bytearray(len(current.text))
    for each in standing:
        if not _is_remark(each):
            taken[each.start : each.end] = b"\1" * len(each.old)
    about = {"reason": edit.reason, "memory_id": memory_id, "private_to_id": private_to}
    made = [
        Suggestion(start=found.start(), old=edit.find, new=new, **about)
        for found in places
        if not any(taken[found.start() : found.end()])
    ]
    add_suggestions(current, made)
    return len(made)


def withdraw_for_memory(memory_id: UUID) -> None:
    """The memory that they cite no longer says that."""
    citing = Suggestion.objects.filter(memory_id=memory_id, status=Status.OPEN)
    documents = list(Document.objects.filter(suggestions__in=citing).distinct())
    citing.update(status=Status.STALE)
    for document in documents:
        announce_document(document, "suggestion")


@restartable
def settle_suggestions(
    *,
    document: Document,
    accept: bool,
    author: Author,
    only: Suggestion | None = None,
    among: QuerySet[Suggestion] | None = None,
    seen: Mapping[UUID, tuple[str, str]] | None = None,
) -> Document:
    """Accept or reject one suggestion with its group, or all, or all that are `among` some.

    Of two that overlap, the first is accepted and the other goes stale. A person can change their suggestion
    until it is settled, so `seen` gives the old and the new text of those that the author has read.
    """
    current = locked(document)
    standing = open_suggestions(current) if among is None else open_suggestions(current).filter(pk__in=among)
    chosen = list(standing.filter(**({"pk": only.pk} if only else {})))
    if only and not chosen:
        raise no_longer_open()
    if only and (group := chosen[0].group):
        chosen = list(open_suggestions(current).filter(group=group, user=only.user_id))
    others = [each for each in chosen if each.by_person and each.user_id != author.user.pk]
    if accept and seen is not None and any(seen.get(each.pk) != (each.old, each.new) for each in others):
        raise Conflict(
            _("A suggestion was changed or added just now, so nothing was accepted. Look at it again.")
        )
    settled: list[Suggestion] = []
    # An addition comes before a change that begins at the same place.
    for suggestion in sorted(chosen, key=lambda each: (each.start, bool(each.old))):
        # A remark has nothing to accept, and stays until it is dismissed.
        if not (
            accept
            and ((_is_remark(suggestion) and not only) or (settled and suggestion.start < settled[-1].end))
        ):
            settled.append(suggestion)
    Suggestion.objects.filter(pk__in=[each.pk for each in settled]).update(
        status=Status.ACCEPTED if accept else Status.REJECTED,
        settled_by=author.user,
        settled_at=timezone.now(),
    )
    if accept and settled:
        edits = [Change(each.start, each.end, each.new) for each in settled]
        reason = _("Accepted: %(reasons)s") % {
            "reasons": " · ".join(
                dict.fromkeys(each.new if each.private_to_id else each.reason or each.new for each in settled)
            )
        }
        language = next((each.new_language for each in settled if each.new_language), "")
        text = splice(current.text, edits)
        write(current, text, author=author, reason=reason, edits=edits, language=language)
    return announce_document(current, "suggestion")
