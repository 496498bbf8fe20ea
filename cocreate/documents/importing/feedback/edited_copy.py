"""Taking back a copy of a document that someone has edited in another program.

The file is compared with what the exported version becomes on the same trip, so that the conversion's own changes
cancel out. What is left is carried over to that version, and from there to today's text.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple, Self
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from cocreate.db.transactions import restartable, slow
from cocreate.documents.editing.saving import locked
from cocreate.documents.exporting.actions import text_as
from cocreate.documents.exporting.bibliography import CitedWorks
from cocreate.documents.files.images import NewImages, url_of
from cocreate.documents.files.names import MARKED_UP, PACKED, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.conversion import Conversion, FileComment
from cocreate.documents.importing.feedback import storing
from cocreate.documents.importing.feedback.base_version import (
    BaseVersion,
    KnownImageAddresses,
    conventions_of,
    named_version,
    nearest_version,
)
from cocreate.documents.importing.feedback.edits import (
    Edit,
    differences,
    joined,
    rebased,
    self_contained,
    tracked_edits,
)
from cocreate.documents.importing.feedback.places import PassageMap, have_one_effect
from cocreate.documents.importing.feedback.storing import Added, Thread
from cocreate.documents.importing.to_markdown import ConvertedFile, as_markdown, open_file, require_text
from cocreate.documents.models import Document, Suggestion
from cocreate.text.diff import Change, changes

EXPORTED_AS = {**dict.fromkeys([".docx", ".docm", ".doc"], "docx"), ".odt": "odt"}
# How many characters apart two spellings of one edit can begin.
NEAR = 200
# An image's description, the slash at the end of an address, the indent of an item's further paragraphs, and the
# language of a block of code.
REWRITTEN_BY_WORD = re.compile(
    r"(?<=!\[)[^][]*(?=\]\()|/(?=[)>])|^ ++(?![-*+] |\d+[.)] )|(?<=```)[\w+#-]+$", re.MULTILINE
)
REWRITTEN_IN_FORMULA = re.compile(r"[\s{}]|\\(?:left|right|limits|text|mathrm|mathit|operatorname)\b|\\[ ,;]")


class FileFeedback(NamedTuple):
    """Edits and comments, with their places in one text."""

    edits: list[Edit]
    threads: list[Thread]


class StoredSuggestion(NamedTuple):
    """A suggestion that the document has or had."""

    start: int
    old: str
    new: str
    # None for the agent's, and a former member's.
    author: str | None
    made: datetime
    is_open: bool

    @classmethod
    def of(cls, row: Suggestion) -> Self:
        return cls(
            row.start, row.old, row.new, row.author, row.created_at, row.status == Suggestion.Status.OPEN
        )


def take_back(*, document: Document, upload: Upload) -> tuple[Document, Added, list[str]]:
    """Also gives warnings of what was left out."""
    extension = split_name(upload.name)[1]
    format = EXPORTED_AS.get(extension)
    if not format and (extension in PACKED or (extension in MARKED_UP and not document.is_code)):
        raise upload.refusal(
            _("“%(name)s” cannot be compared with the document. Save it as .docx or .odt and import that.")
        )
    source = open_file(upload, as_code=not format, with_markup=True)
    conversion, images = source.conversion, NewImages(document.project)
    exported = named_version(document, conversion)
    if not exported:
        rough = as_markdown(
            source, KnownImageAddresses(images, document.text), conventions_of(document.text, "")
        )
        exported = nearest_version(document, rough.original.text, conversion)
    pictures, conventions = (
        KnownImageAddresses(images, exported.text),
        conventions_of(exported.text, document.text),
    )
    baseline, expected = exported.text, []
    if format:
        unedited = text_as(document, baseline, format, CitedWorks.from_properties(conversion.properties))
        trip = as_markdown(open_file(Upload(upload.name, unedited)), pictures, conventions)
        baseline, conventions = trip.original.text, conventions._replace(notes=trip.original.notes)
        expected = trip.conversion.warnings
        # An export draws each diagram as a picture.
        pictures.known = list(pictures.addresses)
    converted = require_text(as_markdown(source, pictures, conventions), upload)
    feedback = _feedback_in(converted, baseline, exported.text, conversion.saved_by or upload.name)
    taken = set(document.suggestions.values_list("pk", flat=True))
    fresh = (edit for edit in feedback.edits if storing.id_of(document.pk, exported.text, edit) not in taken)
    used = "".join([*(edit.new for edit in fresh), *(each.comment.text for each in feedback.threads)])
    images.images = {data: image for data, image in images.images.items() if url_of(image) in used}
    images.save()
    current, added = _store(document, exported, feedback, conversion)
    return current, added, [each for each in conversion.warnings if each not in expected]


def _feedback_in(converted: ConvertedFile, baseline: str, exported: str, editor: str) -> FileFeedback:
    """In the exported text. `baseline` is what that became in a file that nobody had edited."""
    original = converted.original.text
    to_exported, to_baseline = differences(original, exported), differences(original, baseline)
    # The document may have been imported from this very file, which has then made no trip.
    if _size(to_exported) < _size(to_baseline):
        baseline, to_baseline = exported, to_exported
    untracked = dict.fromkeys(_editors_changes(to_baseline, original), editor)
    edits = rebased(tracked_edits(converted), original, to_baseline, untracked)
    places = PassageMap(baseline, exported)
    near, moved, lost = [], [], []
    for edit in edits:
        if (start := places.moved_line(edit.start, edit.end)) is not None:
            moved.append(edit._replace(start=start, end=start + edit.end - edit.start))
        elif places.is_gone(edit.start, edit.end):
            lost.append(_as_comment(edit, baseline, 0, 0))
        else:
            near.append(edit)
    carried = (_on_its_own_line(edit, exported) for edit in rebased(near, baseline, places.changes, {}))
    edits = sorted([*carried, *moved], key=lambda edit: edit[:2])
    edits = [edit for edit in edits if edit.new != exported[edit.start : edit.end]]
    direct = PassageMap(original, exported, to_exported)
    threads = [direct.of_thread(thread) for thread in storing.threads_in(converted)]
    return FileFeedback(self_contained(_without_overlaps(edits), exported), threads + lost)


def _on_its_own_line(edit: Edit, text: str) -> Edit:
    """New lines can land before the end of the line above, where the two texts part their paragraphs differently."""
    is_early = edit.start == edit.end > 0 and re.fullmatch("[^\n]\n", text[edit.start - 1 : edit.start + 1])
    if is_early and re.fullmatch(r"(?s)>[> ]*\n.*\n", edit.new):
        return edit._replace(start=edit.start + 1, end=edit.end + 1)
    return edit


def _size(found: Sequence[Change]) -> int:
    return sum(each.end - each.start + len(each.text) for each in found)


def _editors_changes(found: list[Change], text: str) -> Iterator[Change]:
    """Without what a word processor changes by itself when it saves a file."""
    for _line, run in groupby(found, lambda each: text.rfind("\n", 0, each.start)):
        own = list(run)
        start, end = text.rfind("\n", 0, own[0].start) + 1, text.find("\n", own[-1].end) % (len(text) + 1)
        if _normalized(text[start:end]) != _normalized(
            joined([Edit(*each) for each in own], text, start, end).new
        ):
            yield from own


def _normalized(lines: str) -> str:
    lines = re.sub(
        r"\$+([^$]{1,2000})\$+", lambda formula: "$" + REWRITTEN_IN_FORMULA.sub("", formula[1]), lines
    )
    return REWRITTEN_BY_WORD.sub("", lines)


def _without_overlaps(edits: list[Edit]) -> list[Edit]:
    ends = accumulate((edit.end for edit in edits), max, initial=0)
    return [edit for edit, end in zip(edits, ends, strict=False) if edit.start >= end]


def _as_comment(edit: Edit, text: str, start: int, end: int) -> Thread:
    """For an edit of words that the document does not have."""
    old = text[edit.start : edit.end]
    words = _("Suggested: “%(old)s” → “%(new)s”") % {"old": old, "new": edit.new}
    line = (
        text[text.rfind("\n", 0, edit.start) + 1 : edit.start][-100:]
        + old
        + text[edit.end : edit.end + 100].partition("\n")[0]
    )
    return Thread(start, end, FileComment(storing.name_of(*edit.authors), words), line.strip())


@restartable
def _store(
    document: Document, exported: BaseVersion, feedback: FileFeedback, conversion: Conversion
) -> tuple[Document, Added]:
    current = locked(document)
    suggestions = current.suggestions.select_related("user").filter(
        Q(status__in=[Suggestion.Status.OPEN, Suggestion.Status.STALE]) | Q(settled_at__gte=exported.since)
    )
    stored = [StoredSuggestion.of(each) for each in suggestions]
    taken = frozenset(current.suggestions.values_list("pk", flat=True))
    edits, threads, warnings = _in_current_text(
        document.pk, exported.text, current.text, feedback, stored, taken
    )
    for warning in warnings:
        conversion.warn(warning)
    return current, Added(
        storing.store_edits(current, edits), storing.store_threads(current, threads, conversion)
    )


@slow
def _in_current_text(
    document_id: UUID,
    exported: str,
    text: str,
    feedback: FileFeedback,
    stored: list[StoredSuggestion],
    taken: frozenset[UUID],
) -> tuple[dict[UUID, Edit], list[Thread], list[str]]:
    """Without the edits that the document has, as suggestions or in its text."""
    places, known, notes = PassageMap(exported, text), _KnownSuggestions(stored, text), Conversion("")
    threads = [places.of_thread(thread) for thread in feedback.threads]
    theirs = [edit for edit in feedback.edits if not known.was_exported(edit, exported)]
    edits, rewritten = {}, {}
    for edit in storing.within_limit(theirs, exported, notes):
        key = storing.id_of(document_id, exported, edit)
        if key in taken or places.has_made(edit):
            continue
        if place := places.of_edit(edit):
            today = edit._replace(start=place[0], end=place[1])
            if today.new != text[today.start : today.end] and not known.is_open(today):
                edits[key] = today
                if not edit.new.strip():
                    rewritten[exported[edit.start : edit.end].strip()] = text[today.start : today.end].strip()
        elif edit.new.strip() or not places.is_gone(edit.start, edit.end):
            near = places.map.place_of_comment(edit.start, max(edit.end, edit.start + 1), "")
            threads.append(_as_comment(edit, exported, *near))
            notes.warn(
                _(
                    "Some changes are to passages that you have rewritten or deleted since. They came in as comments."
                )
            )
    # A passage that was moved takes along what the writer has made of it since.
    for key, edit in edits.items():
        if (words := edit.new.strip()) and rewritten.get(words) and edit.start == edit.end:
            edits[key] = edit._replace(new=edit.new.replace(words, rewritten[words]))
    return edits, threads, notes.warnings


class _KnownSuggestions:
    def __init__(self, stored: list[StoredSuggestion], text: str) -> None:
        self.text, self.nameless = text, _agent_names()
        self.letters = cache(_letters)
        self.by_minute = defaultdict[str, list[StoredSuggestion]](list)
        for each in stored:
            self.by_minute[storing.minute_of(each.made)].append(each)
        wholes = [Change(each.start, each.start + len(each.old), each.new) for each in stored if each.is_open]
        parts = [
            Change(whole.start + part.start, whole.start + part.end, part.text)
            for whole in wholes
            for part in changes(text[whole.start : whole.end], whole.text)
        ]
        self.open = sorted({*wholes, *parts})
        self.starts = [each.start for each in self.open]

    def was_exported(self, edit: Edit, exported: str) -> bool:
        """An export gives a tracked change the name and the time of its suggestion, which may be settled by now."""
        minutes = set(map(storing.minute_of, edit.dates))
        authors = {*edit.authors, None} if self.nameless.intersection(edit.authors) else set(edit.authors)
        own = [each for minute in minutes for each in self.by_minute[minute] if each.author in authors]
        if not own or len(edit.authors) > len({each.author for each in own}):
            return False
        # Suggestions that touch come back as one change, and one suggestion may come back as several.
        old, new = _letters(exported[edit.start : edit.end]), _letters(edit.new)
        singles = [(self.letters(each.old), self.letters(each.new)) for each in own]
        pairs = ((one[0] + other[0], one[1] + other[1]) for one, other in pairwise(singles))
        return any(old in before and new in after for before, after in chain(singles, pairs))

    def is_open(self, edit: Edit) -> bool:
        own = Change(edit.start, edit.end, edit.new)
        near = self.open[
            bisect_left(self.starts, edit.start - NEAR) : bisect_right(self.starts, edit.end + NEAR)
        ]
        return any(have_one_effect(own, each, self.text) for each in near)


def _letters(text: str) -> str:
    """A footnote comes back with another label."""
    return re.sub(r"\[\^[^]\s]+\]:?|[\s*_~`#>\\|]", "", text)


def _agent_names() -> set[str]:
    """An export names the agent in the language of whoever made it."""
    names = set()
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            names |= {_("Agent"), _("a former member")}
    return names
