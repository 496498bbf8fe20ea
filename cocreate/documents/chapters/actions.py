"""Splitting a long text into chapters that keep their words, and joining documents into one."""

from bisect import bisect
from collections.abc import Collection, Sequence
from itertools import count, pairwise
from statistics import median
from typing import NamedTuple

from django.utils.translation import gettext as _

from cocreate.db.transactions import restartable, slow
from cocreate.documents.actions import (
    add_documents,
    create_document,
    free_name,
    put_in_order,
    update_document,
)
from cocreate.documents.chapters.detection import Chapter, chapters_of
from cocreate.documents.chapters.excerpts import Excerpts, Feedback, Segment
from cocreate.documents.chapters.footnotes import (
    START,
    Label,
    definitions_by_piece,
    definitions_in,
    renamed_labels,
)
from cocreate.documents.chapters.undo import record_regrouping, rewrite, state_of
from cocreate.documents.editing.saving import MAX_LENGTH, all_locked, announce_document, locked
from cocreate.documents.editing.versions import Author, record_versions
from cocreate.documents.models import MAX_WORD_GOAL, Document
from cocreate.documents.planning.outlines import require_few_enough
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Phase, Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.counts import count_words
from cocreate.text.plain import clean_text
from cocreate.text.wrapping import unwrapping

# What an outline says of a part is seldom longer, in words.
SHORTEST_CHAPTER = 250
# Of a text that is split as it is imported, in characters.
LONGEST_BOOK = 4 * MAX_LENGTH


class Preview(NamedTuple):
    name: str
    words: int
    # Whether its title is no heading yet.
    is_plain: bool


@slow
def previews_of(text: str) -> list[Preview]:
    chapters = chapters_of(text)
    ends = [*(each.start for each in chapters[1:]), len(text)]
    return [
        Preview(each.name, count_words(text[each.start : end]), bool(each.edits))
        for each, end in zip(chapters, ends, strict=False)
    ]


def are_written_out(chapters: Sequence[Preview]) -> bool:
    """Whether they have bodies, and so their text is no outline."""
    return bool(chapters) and median(each.words for each in chapters) >= SHORTEST_CHAPTER


class Book(NamedTuple):
    """A text in pieces. If there are more texts than chapters, the first is what stood before those."""

    chapters: Sequence[Chapter]
    excerpts: Excerpts
    texts: list[str]

    @property
    def has_front_matter(self) -> bool:
        return len(self.texts) > len(self.chapters)


@restartable
def split_text(
    *,
    document: Document,
    author: Author,
    names: Collection[str] | None = None,
    phase: Phase | None = None,
    tidy: bool = False,
) -> list[Document]:
    """At the chapters of these names, by default at all. Gives a document for each.

    The document keeps what stands before the first chapter, or else becomes that chapter.
    """
    lock_project(document.project_id)
    require_role(author.user, document.project_id, EDITOR)
    source = _prose(locked(document))
    book = cut_book(source.name, source.text, names=names, tidy=tidy)
    before, feedback = state_of([source]), Feedback([source])
    reason = _("Split from “%(name)s”") % {"name": source.name}
    rewrite(source, book.texts[0], author=author, reason=_("Split into chapters"))
    if not book.has_front_matter and source.name.casefold() != book.chapters[0].name.casefold():
        # The goal was that of the whole.
        update_document(document=source, name=free_name(source.project, book.chapters[0].name), word_goal=0)
    # Their versions are no run's work, since undoing the split takes them along.
    made = _add_chapters(source, book, author=Author(author.user, author.mode), reason=reason, phase=phase)
    feedback.move(book.excerpts, [source, *made])
    record_regrouping(before, [announce_document(source), *made], book.excerpts)
    return made if book.has_front_matter else [source, *made]


def add_book(*, project: Project, author: Author, name: str, book: Book) -> list[Document]:
    """For a locked project. `name` is for what stands before the first chapter."""
    name = free_name(project, name if book.has_front_matter else book.chapters[0].name)
    first = create_document(project=project, author=author, name=name, text=book.texts[0])
    return [first, *_add_chapters(first, book, author=author, reason=_("Created"))]


def _add_chapters(
    first: Document, book: Book, *, author: Author, reason: str, phase: Phase | None = None
) -> list[Document]:
    """For all texts but the first."""
    made = []
    for chapter, text in zip(book.chapters[1 - len(book.texts) :], book.texts[1:], strict=True):
        basis = {"brief": "", "digests": {}}
        made.append(Document(name=chapter.name, phase=phase or first.phase, status=first.status, basis=basis))
        made[-1].set_text(text)
    add_documents(project=first.project, documents=made)
    record_versions(made, author=author, reason=reason)
    _put_after(first, made, phase=phase)
    return made


def _prose(document: Document) -> Document:
    if document.is_code:
        raise Refusal(_("“%(name)s” is code, which has no chapters.") % {"name": document.name})
    return document


def cut_book(name: str, text: str, *, names: Collection[str] | None = None, tidy: bool) -> Book:
    """`tidy` makes headings of plain chapter lines, and gives each hard-wrapped paragraph one line."""
    if not (chapters := chapters_of(text)):
        clean_text(text, what=f"“{name}”", limit=MAX_LENGTH)
        message = _(
            "No chapters were found in “%(name)s”. Give each a heading, or a line such as “Chapter 1”."
        )
        raise Refusal(message % {"name": name})
    if names is not None:
        if unknown := set(names) - {each.name for each in chapters}:
            message = _("“%(name)s” has no chapter named “%(chapter)s”.")
            raise Refusal(message % {"name": name, "chapter": min(unknown)})
        chapters = [each for each in chapters if each.name in names]
    require_few_enough(len(chapters))
    book = Book(chapters, *_cut(text, chapters, tidy))
    if len(book.texts) < 2:
        raise Refusal(_("Choose a chapter other than the first to split the text at."))
    for own, piece in zip(
        [name] * book.has_front_matter + [each.name for each in chapters], book.texts, strict=True
    ):
        clean_text(piece, what=f"“{own}”", limit=MAX_LENGTH)
    return book


@slow
def _cut(text: str, chapters: Sequence[Chapter], tidy: bool) -> tuple[Excerpts, list[str]]:
    """A definition goes to each piece that refers to it. One that none refers to stays where it is."""
    starts = [each.start for each in chapters]
    starts = [0, *starts] if not starts or text[: starts[0]].strip() else starts
    joins = [
        edit
        for edit in (unwrapping(text) if tidy else [])
        if not (at := bisect(chapters, edit.start, key=START)) or edit.start > chapters[at - 1].body
    ]
    edits = sorted(joins + [edit for each in chapters for edit in each.edits if tidy])
    moved, needed = definitions_by_piece(text, starts)
    excerpts = Excerpts([text])
    for number, (start, end) in enumerate(pairwise([*starts, len(text)])):
        excerpts.begin_text()
        for definition in moved[bisect(moved, start - 1, key=START) : bisect(moved, end - 1, key=START)]:
            excerpts.add_block(0, start, definition.start, edits)
            start = definition.end
        excerpts.add_block(0, start, end, edits)
        for definition in needed[number]:
            excerpts.add_block(0, definition.start, definition.end, edits)
    return excerpts, excerpts.finish()


def _put_after(source: Document, made: Sequence[Document], *, phase: Phase | None) -> None:
    new = [each.pk for each in made]
    put_in_order(source.project, [source.pk, *new], at=source.pk)
    # Without a phase, a new document gets the current one.
    source.phase = phase or source.phase
    source.project.documents.filter(pk__in=[source.pk, *new]).update(phase=source.phase)
    for each in made:
        each.phase = source.phase


@restartable
def join_documents(*, documents: Sequence[Document], author: Author, name: str | None = None) -> Document:
    """The first takes the others' texts, comments and open suggestions. They go to the bin, with their versions."""
    if len(set(documents)) != len(documents) or len(documents) < 2:
        raise Refusal(_("Choose at least two different documents to join."))
    lock_project(documents[0].project_id)
    require_role(author.user, documents[0].project_id, EDITOR)
    current = {
        each.pk: each for each in all_locked(Document.objects.filter(pk__in=[each.pk for each in documents]))
    }
    first, *others = sources = [_prose(current.get(each.pk) or locked(each)) for each in documents]
    excerpts, (text,) = _joined([each.text for each in sources])
    before, feedback = state_of(sources), Feedback(sources)
    Document.objects.filter(pk__in=[each.pk for each in others]).update(binned=True)
    for each in others:
        each.binned = True
        announce_document(each)
    goal = min(sum(each.word_goal for each in sources), MAX_WORD_GOAL)
    # While its text is short, since SQLite writes all of a row anew.
    update_document(document=first, name=name, word_goal=goal)
    reason = _("Joined with %(names)s") % {"names": ", ".join(each.name for each in others)}
    rewrite(first, text, author=author, reason=reason)
    feedback.move(excerpts, [first])
    record_regrouping(before, [first], excerpts)
    return announce_document(first)


@slow
def _joined(texts: Sequence[str]) -> tuple[Excerpts, list[str]]:
    """A definition that an earlier text has too is left out. Another of the same name gets a new name."""
    excerpts, known = Excerpts(texts), dict[str, str]()
    all_definitions = list(map(definitions_in, texts))
    taken = {each.name for definitions in all_definitions for each in definitions}
    free = (name for number in count(1) if not taken & {name := str(number), f"^{number}"})
    kept, twins = dict[str, tuple[int, int, int]](), list[tuple[int, Label]]()
    excerpts.begin_text()
    for number, (text, definitions) in enumerate(zip(texts, all_definitions, strict=True)):
        own = {each: " ".join(text[each.start : each.end].split()) for each in definitions}
        repeated = [each for each in definitions if known.get(each.name) == own[each]]
        clashing = [each.name for each in definitions if each.name in known and each not in repeated]
        names = {name: "^" * name.startswith("^") + next(free) for name in dict.fromkeys(clashing)}
        known = {each.name: words for each, words in own.items()} | known
        kept = {each.name: (number, each.start, each.end) for each in definitions} | kept
        twins += [(number, each) for each in repeated]
        edits, start = list(renamed_labels(text, names)), 0
        for definition in repeated:
            excerpts.add_block(number, start, definition.start, edits)
            start = definition.end
        excerpts.add_block(number, start, len(text), edits)
    excerpts.finish()
    # A comment on one that is left out goes to the one that stays.
    places = [excerpts.places_of(*kept[each.name])[0] for _number, each in twins]
    for (number, each), place in zip(twins, places, strict=True):
        excerpts.spans[number].append(Segment(each.start, each.end, 0, place.start, place.end - place.start))
    return excerpts, excerpts.finish()


@restartable
def unwrap_document(*, document: Document, author: Author) -> Document:
    """Gives each paragraph of a hard-wrapped text one line."""
    require_role(author.user, document.project_id, EDITOR)
    current = locked(document)
    excerpts, (text,) = _unwrapped(current.text)
    if current.is_code or text.strip() == current.text.strip():
        raise Refusal(_("The paragraphs of “%(name)s” are not broken into lines.") % {"name": current.name})
    feedback = Feedback([current])
    rewrite(current, text, author=author, reason=_("Joined the lines of each paragraph"))
    feedback.move(excerpts, [current])
    return announce_document(current)


@slow
def _unwrapped(text: str) -> tuple[Excerpts, list[str]]:
    excerpts = Excerpts([text])
    excerpts.begin_text()
    excerpts.add_block(0, 0, len(text), unwrapping(text))
    return excerpts, excerpts.finish()
