"""Find and replace across a project, and its one Undo."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Length
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.db.transactions import PAUSE_SECONDS, restartable, slow_for_each
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import MAX_LENGTH, Rewrite, all_locked, save_typing, write_all
from cocreate.documents.editing.versions import Author
from cocreate.documents.manuscript.matching import Search
from cocreate.documents.models import Document, Replacement, Version
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.diff import Change, splice
from cocreate.text.merge import merge
from cocreate.text.plain import clean_text, with_lf

LONGEST = 1000
# The characters shown on each side of a match.
MARGIN = 50
MOST_SHOWN, MOST_SHOWN_OF_ONE = 200, 20
MOST_FORMS = 8
# What one transaction takes on, so that other writers get their turn.
BATCH_CHARACTERS, BATCH_DOCUMENTS = 1_000_000, 100


class Match(NamedTuple):
    start: int
    end: int
    before: str
    old: str
    after: str


@dataclass
class Found:
    id: UUID
    name: str
    count: int
    # The first few.
    matches: list[Match] = field(default_factory=list)


@dataclass
class Outcome:
    documents: list[Found]
    # Other words that hold the old one and stay as they are, with how often each occurs.
    other_forms: dict[str, int]
    # Of the replacement, once it has changed something.
    id: UUID | None = None

    @property
    def count(self) -> int:
        return sum(each.count for each in self.documents)


def checked_search(find: str, *, whole_word: bool, match_case: bool) -> Search:
    if not find:
        raise Refusal(_("%(what)s is empty.") % {"what": _("The text to find")})
    return Search(clean_text(find, what=_("The text to find"), limit=LONGEST), whole_word, match_case)


def preview_replacement(project: Project, search: Search, replacement: str) -> Outcome:
    """Refuses what replacing would refuse."""
    return _survey(project, search, replacement)[0]


def _survey(project: Project, search: Search, replacement: str) -> tuple[Outcome, dict[UUID, int]]:
    """Also gives the length of each document that has a match."""
    replacement = clean_text(replacement, what=_("The new text"), limit=LONGEST)
    save_typing(project.pk)
    found, lengths, forms, shown = [], {}, Counter[str](), 0
    # A single letter is in too many words to be worth listing.
    is_word = len(search.find.strip()) > 1
    for pk, name, kind, text in documents_in(project).values_list("pk", "name", "kind", "text"):
        spans = list(search.matches(text, is_code=kind == Document.Kind.CODE))
        if is_word:
            forms += search.forms_in(splice(text, (Change(start, end, "\0") for start, end in spans)))
        if not spans:
            continue
        lengths[pk] = len(text) + sum(len(replacement) - (end - start) for start, end in spans)
        if lengths[pk] > MAX_LENGTH:
            message = _("“%(name)s” would have more than %(limit)d characters, so nothing was changed.")
            raise Refusal(message % {"name": name, "limit": MAX_LENGTH})
        some = spans[: max(min(MOST_SHOWN_OF_ONE, MOST_SHOWN - shown), 0)]
        found.append(Found(pk, name, len(spans), [_in_context(text, *span) for span in some]))
        shown += len(some)
    others = [(form, count) for form, count in forms.most_common(MOST_FORMS + 1) if form != replacement]
    return Outcome(found, dict(others[:MOST_FORMS])), lengths


def _in_context(text: str, start: int, end: int) -> Match:
    before = text[max(start - MARGIN, 0) : start].rpartition("\n\n")[2]
    after = text[end : end + MARGIN].partition("\n\n")[0]
    if len(before) == MARGIN:
        before = "…" + (before.partition(" ")[2] if " " in before[:15] else before)
    if len(after) == MARGIN:
        after = (after.rpartition(" ")[0] if " " in after[-15:] else after) + "…"
    return Match(start, end, before, text[start:end], after)


def replace_text(*, project: Project, author: Author, search: Search, replacement: str) -> Outcome:
    """Call it outside a transaction. Each document changes as it is at that moment, and gets one version."""
    require_role(author.user, project.pk, EDITOR)
    outcome, lengths = _survey(project, search, replacement)
    record, counts = Replacement(project=project), dict[UUID, int]()
    for batch in _batches(lengths.items()):
        made, is_changed = _replace_in(batch, record, author, search, with_lf(replacement))
        counts |= made
        outcome.id = record.pk if is_changed else outcome.id
    for each in outcome.documents:
        each.count = counts.get(each.id, 0)
    outcome.documents = [each for each in outcome.documents if each.count]
    return outcome


def _batches(lengths: Iterable[tuple[UUID, int]]) -> Iterator[list[UUID]]:
    """Inside another's transaction there is only one, since each would restart that."""
    batch: list[UUID] = []
    size = 0
    for pk, length in lengths:
        is_full = size + length > BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS
        if batch and is_full and not connection.in_atomic_block:
            yield batch
            batch, size = [], 0
            time.sleep(PAUSE_SECONDS)
        batch.append(pk)
        size += length
    if batch:
        yield batch


@restartable
def _replace_in(
    batch: Sequence[UUID], record: Replacement, author: Author, search: Search, replacement: str
) -> tuple[dict[UUID, int], bool]:
    """The number of matches in each document, and whether any text has changed."""
    documents = all_locked(Document.objects.filter(pk__in=batch))
    results = _replaced([(each.text, each.is_code, search, replacement) for each in documents])
    rewrites = [Rewrite(document, *result) for document, result in zip(documents, results, strict=True)]
    reason = _("Replaced “%(old)s” with “%(new)s”") % {"old": search.find[:80], "new": replacement[:80]}
    if versions := write_all(rewrites, author=author, reason=reason):
        Replacement.objects.get_or_create(pk=record.pk, project=record.project)[0].versions.add(*versions)
    return {each.document.pk: len(each.edits or []) for each in rewrites}, bool(versions)


@slow_for_each
def _replaced(text: str, is_code: bool, search: Search, replacement: str) -> tuple[str, list[Change]]:
    edits = [search.edit(text, *span, replacement) for span in search.matches(text, is_code=is_code)]
    return splice(text, edits), edits


def find_replacement(user: User, replacement_id: UUID) -> Replacement:
    """In order to undo it."""
    record = find(Replacement.objects.filter(project__in=projects_of(user)), pk=replacement_id)
    require_role(user, record.project_id, EDITOR)
    return record


@dataclass
class Undone:
    version_ids: list[UUID]
    # The documents in which a replaced word stays, because someone has changed it since.
    edited_since: list[Document]


def undo_replacement(*, record: Replacement, author: Author) -> Undone:
    """Keeps what has been typed since."""
    undone = carry_over(record.versions.all(), author=author, back=True)
    if not undone.version_ids:
        raise Conflict(_("That change is already undone. Any version can be restored under Versions."))
    return undone


def carry_over(versions: QuerySet[Version], *, author: Author, back: bool) -> Undone:
    """Takes back what one replacement's versions changed, or changes it again, in the texts as they are now."""
    due = versions.filter(undone=not back, document__binned=False).order_by("document_id")
    results = [
        _carry_over(batch, author, back) for batch in _batches(list(due.values_list("pk", Length("text"))))
    ]
    return Undone(
        [pk for each in results for pk in each.version_ids],
        [document for each in results for document in each.edited_since],
    )


@restartable
def _carry_over(batch: Sequence[UUID], author: Author, back: bool) -> Undone:
    versions = Version.objects.filter(pk__in=batch).order_by()
    documents = {
        each.pk: each for each in all_locked(Document.objects.filter(pk__in=versions.values("document")))
    }
    earlier = Version.objects.filter(document=OuterRef("document"), number__lt=OuterRef("number"))
    due = versions.filter(undone=not back, document__in=documents).order_by("document_id")
    rows = list(due.values_list("pk", "document", "text", Subquery(earlier.values("text")[:1])))
    triples = [
        (after, before or "", documents[pk].text) if back else (before or "", after, documents[pk].text)
        for _version, pk, after, before in rows
    ]
    results = list(zip((documents[row[1]] for row in rows), _merged(triples), strict=True))
    reason = _("Undid a replacement") if back else _("Replaced again")
    write_all([Rewrite(document, text) for document, (text, _kept) in results], author=author, reason=reason)
    done = [row[0] for row in rows]
    Version.objects.filter(pk__in=done).update(undone=back)
    return Undone(done, [document for document, (_text, kept) in results if kept])


@slow_for_each
def _merged(start: str, goal: str, current: str) -> tuple[str, bool]:
    """`current` with the change from `start` to `goal`, and whether a part of that had to stay out."""
    if current == start:
        return goal, False
    merged = merge(start, goal, current)
    return merged.text(keep="theirs"), bool(merged.overlaps)
