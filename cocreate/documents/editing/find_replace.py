"""Find and replace across a project, and its one Undo."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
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
from cocreate.documents.models import Document, Regrouping, Replacement, Version
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.cjk import HANGUL, UNSPACED
from cocreate.text.diff import Change, splice
from cocreate.text.merge import merge
from cocreate.text.plain import clean_text, with_lf
from cocreate.text.wrapping import ALONE

APOSTROPHES = "'’"
# Chinese has no spaces, and Korean puts its particles straight after a name.
NO_EDGES = re.compile(f"[{UNSPACED}{HANGUL}\U00020000-\U000323af]")
LINE_BREAK = re.compile(r"[ \t]*\n[ \t>]*")
PICTURE = re.compile(r"(?<=\]\()/api/v1/images/[\w-]+")
LETTERS = re.compile(r"[^\W\d_]*")
LONGEST_WORD = 40


@dataclass(frozen=True)
class Search:
    find: str
    whole_word: bool = False
    match_case: bool = True

    @cached_property
    def _in_prose(self) -> re.Pattern[str]:
        """A space between two words may be a line's end, and an apostrophe or an accent be typed either way."""
        find, pieces = unicodedata.normalize("NFC", self.find), []
        for before, own, after in zip(f" {find}", find, f"{find[1:]} ", strict=False):
            if own == " " and before.strip() and after.strip():
                pieces.append(f"(?:[ \u00a0]|{LINE_BREAK.pattern})")
            elif own in APOSTROPHES and before.isalpha() and after.isalpha():
                pieces.append(f"[{APOSTROPHES}]")
            else:
                spellings = dict.fromkeys([own, unicodedata.normalize("NFD", own)])
                pieces.append(f"(?:{'|'.join(map(re.escape, spellings))})")
                if NO_EDGES.match(own) and NO_EDGES.match(after):
                    pieces.append(r"(?:\n[ \t>]*)?")
        # As typed too, since normalising turns some Chinese characters into others.
        typed = "" if find == self.find else f"|{re.escape(self.find)}"
        return re.compile("".join(pieces) + typed, 0 if self.match_case else re.IGNORECASE)

    @cached_property
    def _in_any_case(self) -> "Search":
        return Search(self.find, match_case=False)

    def matches(self, text: str, *, is_code: bool = False) -> Iterator[tuple[int, int]]:
        flags = 0 if self.match_case else re.IGNORECASE
        pattern = re.compile(re.escape(self.find), flags) if is_code else self._in_prose
        pictures = (
            {at for each in PICTURE.finditer(text) for at in range(*each.span())} if "](/" in text else ()
        )
        position = 0
        while found := pattern.search(text, position):
            start, end = found.span()
            if (
                start in pictures
                or _is_mark(text[end : end + 1])
                or (self.whole_word and not _is_whole(text, start, end, is_code=is_code))
                or (found[0].count("\n") > self.find.count("\n") and _is_in_heading(text, start))
            ):
                position = start + 1
            else:
                yield start, end
                position = end

    def edit(self, text: str, start: int, end: int, replacement: str) -> Change:
        """A match that ran over a line's end keeps that, at one of the replacement's spaces."""
        old = text[start:end]
        if "\n" not in self.find + replacement and (wrap := LINE_BREAK.search(old)):
            words = replacement.split(" ")
            if len(words) > 1:
                at = min(max(len(old[: wrap.start()].split()), 1), len(words) - 1)
                replacement = " ".join(words[:at]) + wrap[0] + " ".join(words[at:])
        return Change(start, end, replacement)

    def forms_in(self, text: str) -> Counter[str]:
        """The words that hold it in any letter case, such as its plural."""
        forms = Counter[str]()
        for start, end in self._in_any_case.matches(text):
            first, last = start, end
            while start - first < LONGEST_WORD and _joins(text, first):
                first -= 1
            while last - end < LONGEST_WORD and _joins(text, last):
                last += 1
            forms[" ".join(text[first:last].split())] += 1
        return forms


def _is_mark(character: str) -> bool:
    return "\u0300" <= character < "\u0370"


def _is_in_heading(text: str, at: int) -> bool:
    return bool(ALONE.match(text[text.rfind("\n", 0, at) + 1 : at]))


@lru_cache(4096)
def _is_letter(character: str, is_code: bool = False) -> bool:
    """In prose, an underscore is a mark of emphasis."""
    if character == "_":
        return is_code
    return unicodedata.category(character)[0] in "LNM" and not NO_EDGES.match(character)


def _joins(text: str, at: int, *, is_code: bool = False) -> bool:
    """Whether this place is inside a word."""
    return 0 < at < len(text) and _is_letter(text[at], is_code) and _is_letter(text[at - 1], is_code)


def _is_whole(text: str, start: int, end: int, *, is_code: bool) -> bool:
    """ "Anna" is whole in "Anna's" and "l'Anna". "Don" is not in "Don't", nor "Brien" in "O'Brien"."""
    if text[start - 1 : start] == " " == text[end : end + 1]:
        return True
    if _joins(text, start, is_code=is_code) or _joins(text, end, is_code=is_code):
        return False
    if is_code:
        return True
    word = text[start:end]
    if _has_apostrophe(text, end):
        ending = _letters(text[end + 1 : end + LONGEST_WORD])
        if ending.lower() == "t" or len(ending) > max(len(word), 2):
            return False
    if _has_apostrophe(text, start - 1):
        beginning = _letters(text[max(start - LONGEST_WORD, 0) : start - 1][::-1])
        is_one_name = beginning.lower() == "o" or (beginning[-1].isupper() and word[0].isupper())
        return len(word) > max(len(beginning), 2) and not is_one_name
    return True


def _has_apostrophe(text: str, at: int) -> bool:
    """Between two letters, so that it is no quotation mark."""
    around = text[at - 1] + text[at + 1] if 0 < at < len(text) - 1 and text[at] in APOSTROPHES else ""
    return around.isalpha() and all(map(_is_letter, around))


def _letters(text: str) -> str:
    return text[: len(text) - len(LETTERS.sub("", text, count=1))]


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
    _require_not_regrouped(record)
    undone = carry_over(record.versions.all(), author=author, back=True)
    if not undone.version_ids:
        raise Conflict(_("That change is already undone. Any version can be restored under Versions."))
    return undone


def _require_not_regrouped(record: Replacement) -> None:
    """A split or a join takes replaced words into documents that the replacement has no versions of."""
    versions = record.versions.filter(undone=False)
    names = {str(pk): name for pk, name in versions.values_list("document", "document__name")}
    later = Regrouping.objects.filter(
        created_at__gt=record.created_at, version__document__project=record.project_id, version__undone=False
    )
    for before in later.values_list("before", flat=True):
        for pk in names.keys() & dict(before["texts"]):
            message = _(
                "“%(name)s” has been split or joined since. Undo that first, or replace the word back."
            )
            raise Conflict(message % {"name": names[pk]})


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
