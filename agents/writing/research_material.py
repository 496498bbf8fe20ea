"""The passages of the project's sources that a draft is written with. A writing task has no tools to read them itself."""

from itertools import takewhile

from langchain_core.messages import HumanMessage

from agents.graph.state import State
from agents.prompting.source_context import Excerpts, excerpts_of
from agents.prompting.untrusted_content import sources_among
from agents.research.catalogue import catalogue_of, numbers_about, numbers_named
from agents.research.sources import sources_in
from agents.tools.documents import is_in_focus
from agents.turns.context import Turn
from agents.writing.write_request import WriteRequest
from cocreate.conversations.requests import WriteAll
from cocreate.documents.models import Document

# In tokens.
LARGEST, LEAST_SHARE = 12_000, 250


def room_for_sources(turn: Turn) -> int:
    return min(turn.model.window // 8, LARGEST)


def excerpts_for(turn: Turn, state: State, document: Document, write_request: WriteRequest) -> Excerpts:
    """Of the sources that the writer named after an @, and of those that share words with what is to be written."""
    if not (catalogue := catalogue_of(turn.project.pk)):
        return Excerpts()
    typed = turn.request.typed
    query = "\n".join([typed, *([document.name, document.brief] if document.is_empty else [])])
    numbers = numbers_named(typed, catalogue)
    steps = list(takewhile(lambda each: not isinstance(each, HumanMessage), reversed(state["_messages"])))
    if isinstance(turn.request, WriteAll):
        numbers += numbers_about(query, catalogue)
    elif read := {each["number"] for each in sources_among(steps)}:
        numbers = [each for each in numbers if each not in read]
    # The writer has not confirmed that outside text may have a hand in any other document.
    elif not numbers and write_request.with_sources and is_in_focus(turn, document):
        numbers = numbers_about(query, catalogue)
    room = room_for_sources(turn)
    numbers = numbers[: min(max(room // LEAST_SHARE, 1), 6)]
    sources = list(sources_in(turn.project).filter(number__in=numbers)) if numbers else []
    return excerpts_of(sources, f"{query}\n{write_request.instruction}", room)
