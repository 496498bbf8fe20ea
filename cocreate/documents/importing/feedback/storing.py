"""Storing a file's edits as suggestions and its comments as comments, unless the document has them already."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID, uuid4, uuid5

from django.db.models import Q
from django.utils.translation import gettext as _

from cocreate.db.rows import next_number
from cocreate.documents.editing.saving import announce_document
from cocreate.documents.feedback import comments, own_suggestions
from cocreate.documents.feedback.suggestions import add_suggestions
from cocreate.documents.files.images import ADDRESS
from cocreate.documents.importing.conversion import Conversion, FileComment
from cocreate.documents.importing.feedback.edits import NOTE_LABEL, Edit, joined_down_to
from cocreate.documents.importing.to_markdown import ConvertedFile
from cocreate.documents.models import Comment, Document, Suggestion
from cocreate.errors import Refusal
from cocreate.text.plain import storable

# A comment on a point, or on words that are only suggested, takes about so many characters on either side.
REACH = 12


class Thread(NamedTuple):
    """It has no place if `start` is `end`."""

    start: int
    end: int
    comment: FileComment
    quote: str


class Added(NamedTuple):
    suggestions: int
    comments: int


def add_to_new_document(document: Document, edits: Sequence[Edit], converted: ConvertedFile) -> None:
    edits = within_limit(edits, document.text, converted.conversion)
    store_edits(document, {id_of(document.pk, document.text, edit): edit for edit in edits})
    store_threads(document, threads_in(converted), converted.conversion)


def id_of(document_id: UUID, text: str, edit: Edit) -> UUID:
    """The same whenever this edit of this text is imported, so that one that was settled does not come back."""
    # A new footnote or image gets another label or address each time.
    new = NOTE_LABEL.sub("[^]", ADDRESS.sub("", edit.new))
    return uuid5(
        document_id, repr((len(text), edit.start, text[max(edit.start - 40, 0) : edit.end + 40], new))
    )


def within_limit(edits: Sequence[Edit], text: str, conversion: Conversion) -> list[Edit]:
    if len(edits) > own_suggestions.MOST_OPEN:
        message = _(
            "The file has %(count)d changes. Those that lie close together were joined, to make %(most)d suggestions."
        )
        conversion.warn(message % {"count": len(edits), "most": own_suggestions.MOST_OPEN})
    return joined_down_to(edits, text, own_suggestions.MOST_OPEN)


def name_of(*authors: str) -> str:
    names = (" ".join(storable(author).split()) for author in authors)
    return ", ".join(filter(None, names))[:150] or _("Unknown author")


def store_edits(document: Document, edits: dict[UUID, Edit]) -> int:
    """For a locked document."""
    if not edits:
        return 0
    stored = document.suggestions.filter(status=Suggestion.Status.OPEN, by_person=True).count()
    if stored + len(edits) > own_suggestions.MOST_OPEN:
        raise Refusal(_("This document has no room for more suggestions. Accept or reject some first."))
    groups = _groups([edit.group_keys for edit in edits.values()])
    suggestions = [
        Suggestion(
            id=key,
            start=edit.start,
            old=document.text[edit.start : edit.end],
            new=edit.new,
            by_person=True,
            author_name=name_of(*edit.authors),
            group=group,
        )
        for (key, edit), group in zip(edits.items(), groups, strict=True)
    ]
    add_suggestions(document, suggestions)
    return len(suggestions)


def _groups(group_keys: list[frozenset[str]]) -> list[UUID | None]:
    """Edits that share a key, directly or by way of others, get one group."""
    sharing = defaultdict[str, list[int]](list)
    for index, own in enumerate(group_keys):
        for group_key in own:
            sharing[group_key].append(index)
    groups: list[UUID | None] = [None] * len(group_keys)
    for first in range(len(group_keys)):
        members, pending = set[int](), [first]
        while pending:
            members.add(index := pending.pop())
            pending += (other for group_key in group_keys[index] for other in sharing.pop(group_key, []))
        if len(members) > 1:
            group = uuid4()
            for index in members:
                groups[index] = group
    return groups


def threads_in(converted: ConvertedFile) -> list[Thread]:
    """With their places in the original text."""
    text, anchors = converted.original.text, converted.original.anchors
    threads = []
    for number, comment in enumerate(converted.conversion.markup):
        if isinstance(comment, FileComment):
            places = sorted(anchors[each] for each in (2 * number, 2 * number + 1) if each in anchors)
            start, end = _passage(text, places[0], places[-1]) if places else (0, 0)
            threads.append(Thread(start, end, comment, text[start:end]))
    return threads


def _passage(text: str, start: int, end: int) -> tuple[int, int]:
    passage = text[start:end]
    if passage.strip():
        start += len(passage) - len(passage.lstrip())
        return start, start + len(passage.strip()[: comments.MAX_LENGTH])
    line_start = text.rfind("\n", 0, start) + 1
    before = re.search(rf"\S{{1,{2 * REACH}}} ?\Z", text[max(line_start, start - 3 * REACH) : start])
    if before:
        return start - len(before[0]), start - before[0].endswith(" ")
    after = re.compile(rf"\S{{1,{2 * REACH}}}").search(text, end)
    return after.span() if after else (0, 0)


def minute_of(moment: datetime | None) -> str:
    """Word keeps no seconds. It and LibreOffice keep the digits of a time, but not its zone."""
    return moment.isoformat()[:16] if moment else ""


def _words(text: str) -> str:
    return "".join(text.split())


def store_threads(document: Document, threads: Sequence[Thread], conversion: Conversion) -> int:
    """For a locked document. A comment here names nobody: an @ in a file notifies no member and calls no mode."""
    if not threads:
        return 0
    known = _KnownComments(document)
    new: list[Comment] = []
    for thread in threads:
        opening = known.take_opening(thread)
        if not opening and known.stands_for_suggestion(thread.comment) and not thread.comment.replies:
            continue
        for remark in (thread.comment, *thread.comment.replies):
            if opening and (remark is thread.comment or known.take_reply(opening, remark)):
                continue
            # A long one goes on in replies.
            text, name = storable(remark.text), name_of(remark.author)
            for at in range(0, len(text), comments.MAX_LENGTH):
                part = text[at : at + comments.MAX_LENGTH]
                comment = Comment(document=document, author_name=name, text=part, thread=opening)
                if not opening:
                    quote = document.text[thread.start : thread.end] or thread.quote
                    comment.start, comment.end = thread.start, thread.end
                    comment.quote, comment.resolved = quote[: comments.MAX_LENGTH], thread.comment.resolved
                elif opening._state.adding:
                    comment.resolved = opening.resolved
                new.append(comment)
                opening = opening or comment
    _save(document, new)
    if any(not each.is_placed and not each.thread for each in new):
        conversion.warn(
            _("Some comments are about a passage that is not in the text. They are listed without one.")
        )
    return len(new)


def _save(document: Document, new: list[Comment]) -> None:
    if not new:
        return
    # A new reply opens a resolved thread again, or nobody would see it.
    answered = [each.thread_id for each in new if each.thread and not each.thread._state.adding]
    document.comments.filter(Q(pk__in=answered) | Q(thread__in=answered)).update(resolved=False)
    still_open = document.comments.filter(resolved=False).count()
    if still_open + sum(not each.resolved for each in new) > comments.MOST_OPEN:
        message = _(
            "With this file the document would have more than %(most)d open comments. Resolve some first."
        )
        raise Refusal(message % {"most": comments.MOST_OPEN})
    for number, each in enumerate(new, next_number(document.comments.all(), "number")):
        each.number = number
    Comment.objects.bulk_create(new)
    announce_document(document, "comment")


class _KnownComments:
    """Each can be the same as one comment in the file."""

    def __init__(self, document: Document) -> None:
        self.by_text = defaultdict[str, list[Comment]](list)
        for comment in document.comments.select_related("user", "mode", "thread"):
            self.by_text[_words(comment.text)].append(comment)
        self.suggestions = defaultdict[str, list[tuple[str, ...]]](list)
        for *texts, made in document.suggestions.values_list("old", "new", "reason", "created_at"):
            self.suggestions[minute_of(made)].append(tuple(map(_words, texts)))

    def _alike(self, remark: FileComment) -> list[Comment]:
        """A program may have made a member's name anonymous, but two outsiders can say the same thing."""
        found = self.by_text[_words(storable(remark.text)[: comments.MAX_LENGTH])]
        return [each for each in found if each.author_name in ("", name_of(remark.author))]

    def _take(self, comment: Comment | None) -> Comment | None:
        if comment:
            self.by_text[_words(comment.text)].remove(comment)
        return comment

    def take_opening(self, thread: Thread) -> Comment | None:
        signature = thread.comment.author, minute_of(thread.comment.date)

        def distance(known: Comment) -> tuple[bool, int]:
            """A program that knows no replies makes each a comment of its own."""
            return bool(known.thread_id), abs(known.opening.start - thread.start)

        def is_same(known: Comment) -> bool:
            place = known.opening
            overlaps = place.start <= thread.end and thread.start <= place.end
            is_exported = (known.byline, minute_of(known.created_at)) == signature
            return overlaps or not (place.is_placed and thread.start < thread.end) or is_exported

        found = self._take(min(filter(is_same, self._alike(thread.comment)), key=distance, default=None))
        return found and found.opening

    def take_reply(self, opening: Comment, remark: FileComment) -> bool:
        return bool(
            self._take(next((each for each in self._alike(remark) if each.thread_id == opening.pk), None))
        )

    def stands_for_suggestion(self, remark: FileComment) -> bool:
        """An export writes a suggestion that Word cannot track as a comment."""
        words = _words(remark.text)
        return any(
            words == reason or ("→" in words and old in words and new in words)
            for old, new, reason in self.suggestions.get(minute_of(remark.date), [])
        )
