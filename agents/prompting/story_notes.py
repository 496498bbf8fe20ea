"""The synopses near the open document, and the notes on whoever and whatever is in play."""

from collections.abc import Sequence
from itertools import chain
from uuid import UUID

from agents.graph.state import State, newest_message
from agents.prompting.tags import tagged
from agents.turns.snapshot import IndexEntry, Snapshot, Texts
from cocreate.llm.tokens import estimate
from cocreate.story.passages import find_quote
from cocreate.story.recall import (
    MOST_SUBJECTS,
    Note,
    Notes,
    best_first,
    format_notes,
    interleaved,
    named_in,
    order_of,
)
from cocreate.text.prompts import prompt

# In tokens, for the synopses and for the notes, however large the window.
MOST = 4000
# In characters: how much of a message or of the open document's end is searched for names.
SEARCHED = 2000


def nearest_first(documents: Sequence[IndexEntry], focus: UUID | None) -> list[IndexEntry]:
    """What comes before a document matters twice as much as what follows."""
    at = next((index for index, each in enumerate(documents) if each.id == focus), 0)
    order = sorted(range(len(documents)), key=lambda index: at - index if index <= at else 2 * (index - at))
    return [documents[index] for index in order]


def story_notes(
    snapshot: Snapshot, texts: Texts, state: State, *, focus: UUID | None, tools: bool, budget: int
) -> str:
    if not (notes := texts.notes):
        return ""
    intro = prompt(__file__, "story_notes" if tools else "story_notes.no_tools")
    budget -= estimate(intro) + 30
    synopses = _synopses(notes, snapshot.documents, focus, min(budget * 2 // 5, MOST))
    digests = {each.id: each.digest for each in snapshot.documents}

    def is_current(note: Note) -> bool:
        if digests[note.document_id] == notes.digests.get(note.document_id):
            return True
        return bool(find_quote(note.quote, texts.edited.get(note.document_id, ""), near=note.start))

    facts = format_notes(
        notes,
        _in_play(notes, snapshot, texts, state, focus),
        names={each.id: each.name for each in snapshot.documents},
        is_current=is_current,
        budget=min(budget - estimate(synopses), MOST),
    )
    blocks = [tagged(tag, text) for tag, text in (("synopses", synopses), ("story_notes", facts)) if text]
    return "\n".join([*blocks, intro]) if blocks else ""


def _synopses(notes: Notes, documents: Sequence[IndexEntry], focus: UUID | None, budget: int) -> str:
    lines = {}
    for document in nearest_first(documents, focus):
        if document.length and (synopsis := notes.synopses.get(document.id)):
            line = f'- "{document.name}": {synopsis}'
            if (budget := budget - estimate(line) - 1) < 0:
                break
            lines[document.id] = line
    return "\n".join(lines[each.id] for each in documents if each.id in lines)


def _in_play(notes: Notes, snapshot: Snapshot, texts: Texts, state: State, focus: UUID | None) -> chain[Note]:
    """The subjects that the message names get twice the room of those in the talk before it and in the document."""
    message = newest_message(state)
    selected = (message.additional_kwargs.get("selected") or {}).get("text", "")
    question = f"{message.text[:SEARCHED]}\n{selected[:SEARCHED]}"
    near = nearest_first(snapshot.documents, focus)[:2]
    around = [each.text[-SEARCHED:] for each in state["_messages"][-3:]]
    around += [each.brief for each in near[:1]] + [text[-SEARCHED:] for _entry, text in texts.documents[:1]]

    asked = named_in(notes, question)[:MOST_SUBJECTS]
    present = [
        *named_in(notes, "\n".join(around)),
        *chain(*(notes.casts.get(each.id, ()) for each in near)),
    ]
    others = [each for each in dict.fromkeys(present or range(len(notes.subjects))) if each not in asked]
    order = order_of(each.id for each in snapshot.documents)

    def ranked(subjects: Sequence[int]) -> list[Note]:
        return list(
            interleaved([best_first(notes.subjects[each].notes, question, order) for each in subjects])
        )

    first = ranked(asked)
    return chain(notes.pinned, interleaved([first[0::2], first[1::2], ranked(others[:MOST_SUBJECTS])]))
