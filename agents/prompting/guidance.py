"""The points at which a small model gets help. A capable model gets none, and these are its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage

from agents.graph.state import State
from agents.prompting.tags import tagged
from agents.turns.context import Turn
from agents.turns.snapshot import IndexEntry
from agents.writing.draft_checks import reason_to_hold
from agents.writing.draft_markers import Markers
from agents.writing.write_request import WriteRequest
from cocreate.documents.models import Document, Draft
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt

# The documents in which the Reader looks for its audience.
MOST_OPENINGS = 8


@dataclass(frozen=True)
class Steering:
    """How the agent's next call is narrowed."""

    # What to do in plain text, with no tools on offer.
    task: str = ""
    # The one tool on offer.
    tool: str = ""
    # Further members of the request's body.
    body: dict[str, Any] = field(default_factory=dict)


class Guidance:
    async def steering(self, turn: Turn, state: State) -> Steering:
        return Steering()

    def message(self, text: str, state: State) -> str:
        """The writer's newest message, as the model gets it."""
        return text

    def writing_task(self, task: str, state: State) -> str:
        return task

    def language_hint(self, sample: str) -> str:
        """What ends a prompt whose answer is to be in the language of `sample`."""
        return ""

    def language_name(self, sample: str) -> str:
        """What a writing task calls the language of the text that it changes."""
        return "the text's own language"

    def language_rule(self, request: str, project_sample: str) -> str:
        """For a new text. With a `project_sample`, it is not to follow the language of the `request`."""
        return prompt(__file__, "projects_language" if project_sample else "requests_language")

    def sources_task(self) -> str:
        """What is added to the task for a whole document, once the web has been read."""
        return f"\n\n{prompt(__file__, 'list_sources')}"

    def sources_heading(self, text: str) -> str:
        """For a list of sources to which the model has given no heading."""
        return _("Sources")

    def shows_index(self, writes: Document | None) -> bool:
        return True

    def room_around_passage(self, room: int) -> int:
        """How many of the free tokens go to the document, when a comment asks about one passage of it."""
        return min(room, 30_000)

    def audience_documents(self, written: Sequence[IndexEntry]) -> list[IndexEntry]:
        """Those that the Reader is shown whole, to learn of the audience."""
        return []

    def audience_openings(self, others: Sequence[IndexEntry], budget: int) -> list[str]:
        """The audience is described early in a project, so the first documents will do."""
        first = others[:MOST_OPENINGS]
        openings = [
            tagged("document", head(each.opening, budget // len(first)), name=each.name) for each in first
        ]
        return [prompt(__file__, "others"), *openings] if openings else []

    def history(self, messages: list[AnyMessage], writes: Document) -> list[AnyMessage]:
        """The conversation that a writing task is shown."""
        return messages

    def instruction(self, by_agent: str, wish: str) -> str:
        """For a writing task that the agent has made of the writer's `wish`."""
        return by_agent

    def task_alone(self, write_request: WriteRequest, source: str, before: str) -> str:
        """A task for part of a document that goes without the conversation and the project, if it should."""
        return ""

    def markers(self, messages: Sequence[AnyMessage]) -> Markers | None:
        """What the draft is to stand between. With none, the whole answer is the draft."""
        return Markers(messages)

    def new_part(self, text: str, before: str) -> str:
        """Of what the model wrote at the cursor."""
        return text

    def allowing(self, write_request: WriteRequest, wish: str) -> WriteRequest:
        """With what is known beforehand of the writer's `wish`. Here it is judged later, if a draft needs that."""
        return write_request

    async def reason_to_hold(
        self, turn: Turn, state: State, draft: Draft, write_request: WriteRequest
    ) -> str:
        return await reason_to_hold(turn, state, draft, write_request)
