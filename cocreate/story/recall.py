"""The notes as frozen data for prompts, and the choice of those that bear on a turn.

They are cached under the story's own id, so that typing in a document does not make the next turn load them again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple
from uuid import UUID

from cocreate.db.revisions import Watch, cached
from cocreate.documents.models import Document
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Project
from cocreate.story.models import Fact, Reading, Story, Subject
from cocreate.story.passages import find_quote, names_in, one_line, terms_of

WATCHED = [
    # A project's snapshot says only whether it has a story.
    Watch(
        Story,
        "project",
        ["project"],
        ignoring=[each.name for each in Story._meta.fields if not each.primary_key],
    ),
    Watch(Reading, "project", ["story"]),
    Watch(Subject, "project", ["story"]),
    Watch(Fact, "project", ["story"], ignoring=["compared"]),
]
MOST_SUBJECTS = 16


class Note(NamedTuple):
    # Its place in `Notes.subjects`.
    subject: int
    document_id: UUID
    start: int
    anchor: str
    text: str
    quote: str


class NotedSubject(NamedTuple):
    names: list[str]
    notes: list[Note]


@dataclass(frozen=True)
class Notes:
    # Those with the most notes first.
    subjects: Sequence[NotedSubject]
    pinned: Sequence[Note]
    synopses: Mapping[UUID, str]
    # By document: the digest of the text that its notes were placed in, and its subjects, the most noted first.
    digests: Mapping[UUID, str]
    casts: Mapping[UUID, Sequence[int]]
    # By the stem of a word: the subjects that have it in a name.
    by_term: Mapping[str, Sequence[int]]


def notes_of(story_id: UUID) -> Notes:
    return cached("project", [story_id], lambda: _load(story_id))


def _load(story_id: UUID) -> Notes:
    readings = list(Reading.objects.filter(story=story_id).values_list("document", "digest", "synopsis"))
    # One object for each id keeps the cached value small.
    ids = {pk: pk for pk, _digest, _synopsis in readings}
    facts: dict[UUID, list[tuple[UUID, int, str, str, str, bool]]] = {}
    rows = Fact.objects.filter(story=story_id, removed=False).order_by("start", "text")
    for row in rows.values_list("subject", "document", "start", "anchor", "text", "quote", "pinned"):
        facts.setdefault(row[0], []).append(row[1:])
    named = Subject.objects.filter(story=story_id).values_list("pk", "name", "aliases")
    subjects, pinned = list[NotedSubject](), []
    counts: dict[UUID, Counter[int]] = defaultdict(Counter)
    by_term: dict[str, list[int]] = {}
    for pk, name, aliases in sorted(named, key=lambda row: (-len(facts.get(row[0], [])), row[1])):
        number, notes = len(subjects), []
        for document_id, start, anchor, text, quote, is_pinned in facts.get(pk, []):
            notes.append(
                Note(number, ids.get(document_id, document_id), start, anchor, text, one_line(quote))
            )
            pinned += notes[-1:] if is_pinned else []
            counts[document_id][number] += 1
        subjects.append(NotedSubject([name, *aliases], notes))
        # A name too short to have a stem is looked for in every text.
        for term in {term for each in (name, *aliases) for term in terms_of(each) or {""}}:
            by_term.setdefault(term, []).append(number)
    return Notes(
        subjects,
        pinned,
        synopses={pk: synopsis for pk, _digest, synopsis in readings if synopsis},
        digests={pk: digest for pk, digest, _synopsis in readings},
        casts={
            pk: [number for number, _count in each.most_common(MOST_SUBJECTS)] for pk, each in counts.items()
        },
        by_term=by_term,
    )


def named_in(notes: Notes, text: str) -> list[int]:
    """The subjects that the text names, those with the most notes first."""
    folded = one_line(text).casefold()
    likely = {number for term in {"", *terms_of(folded)} for number in notes.by_term.get(term, ())}
    return [number for number in sorted(likely) if names_in(notes.subjects[number].names, folded)]


def order_of(documents: Iterable[UUID]) -> dict[int, int]:
    """By the ids' numbers: a UUID is slow to hash, and a book has thousands of notes."""
    return {pk.int: number for number, pk in enumerate(documents)}


def best_first(found: Iterable[Note], question: str, order: Mapping[int, int]) -> list[Note]:
    """Those with the rarest words of the question, and then the earliest, which introduce their subject."""
    ranked = [each for each in found if each.document_id.int in order]
    ranked.sort(key=lambda each: order[each.document_id.int])
    if not (terms := sorted(terms_of(question))[:40]):
        return ranked
    texts, scores = [f"{each.text} {each.quote}".casefold() for each in ranked], [0.0] * len(ranked)
    for term in terms:
        having = [index for index, text in enumerate(texts) if term in text]
        for index in having:
            scores[index] += 1 / len(having)
    return [ranked[index] for index in sorted(range(len(ranked)), key=lambda index: -scores[index])]


def interleaved(lists: Sequence[Sequence[Note]]) -> Iterable[Note]:
    return (note for row in zip_longest(*lists) for note in row if note)


def format_notes(
    notes: Notes,
    chosen: Iterable[Note],
    *,
    names: Mapping[UUID, str],
    is_current: Callable[[Note], bool],
    budget: int,
) -> str:
    """As many as fit, under their subjects and in the order of `names`, which has the documents."""
    lines: dict[int, dict[tuple[str, str], tuple[Note, str]]] = {}
    for note in chosen:
        key = note.anchor, note.text
        if note.document_id not in names or key in lines.get(note.subject, {}) or not is_current(note):
            continue
        line = f'- {note.text}: "{note.quote}" [{names[note.document_id]}](#passage-{note.anchor})'
        heading = "" if note.subject in lines else _heading(notes, note.subject)
        if (budget := budget - estimate(line + heading) - 1) < 0:
            break
        lines.setdefault(note.subject, {})[key] = note, line
    order = {pk: number for number, pk in enumerate(names)}
    blocks = []
    for subject, own in lines.items():
        ordered = sorted(own.values(), key=lambda each: (order[each[0].document_id], each[0].start))
        blocks += [_heading(notes, subject), *(line for _note, line in ordered)]
    return "\n".join(blocks)


def _heading(notes: Notes, subject: int) -> str:
    return " = ".join(notes.subjects[subject].names[:5])


def _search(notes: Notes, query: str, order: Mapping[int, int]) -> Iterable[Note]:
    """The notes on the subjects that the query names, in turns with the notes that have most of its words."""
    terms = terms_of(query)

    def matches(note: Note) -> bool:
        text = f"{' '.join(notes.subjects[note.subject].names)} {note.text} {note.quote}".casefold()
        return 2 * sum(term in text for term in terms) >= max(len(terms), 1)

    lists = [notes.subjects[each].notes for each in named_in(notes, query)[:MOST_SUBJECTS]]
    lists.append([note for subject in notes.subjects for note in subject.notes if matches(note)])
    return interleaved([best_first(each, query, order) for each in lists])


def look_up(project: Project, query: str, documents: Sequence[Document], *, budget: int) -> str:
    """For the agent: the notes that bear on a query, as a prompt has them. `documents` are those to look in."""
    if not (story_id := Story.objects.filter(project=project).values_list("pk", flat=True).first()):
        return ""
    notes, texts = notes_of(story_id), {each.pk: each.text for each in documents}
    return format_notes(
        notes,
        _search(notes, query, order_of(texts)),
        names={each.pk: each.name for each in documents},
        is_current=lambda note: bool(find_quote(note.quote, texts[note.document_id], near=note.start)),
        budget=budget,
    )
