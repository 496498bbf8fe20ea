"""The help that a small model gets with the agent's prompts. Each aid was tuned on the built-in model."""

import re
from collections.abc import Sequence

from langchain_core.messages import AnyMessage, HumanMessage

from agents.graph.state import State
from agents.prompting.guidance import Guidance, Steering
from agents.small_model import draft_checks
from agents.small_model.steering import steering
from agents.turns.context import Turn
from agents.turns.snapshot import IndexEntry
from agents.writing.write_request import WriteRequest
from cocreate.documents.editing.splicing import continued
from cocreate.documents.models import Document, Draft
from cocreate.llm.small_model.language import writes_chinese
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt
from memory.recall import VIEW

REMINDED = 6
AUDIENCE = re.compile("audience|受众|读者", re.IGNORECASE)


class SmallModelGuidance(Guidance):
    async def steering(self, turn: Turn, state: State) -> Steering:
        return await steering(turn, state)

    def message(self, text: str, state: State) -> str:
        """It overlooks the memories in its instructions when it is asked in Chinese, or judges a text."""
        if not (memories := _latest_memories(state)):
            return text
        if writes_chinese(text):
            return f"{prompt(__file__, 'memories.zh', memories=memories)}\n\n{text}"
        if state.get("mode") == "critic":
            return f"{prompt(__file__, 'memories.review', memories=memories)}\n\n{text}"
        return text

    def writing_task(self, task: str, state: State) -> str:
        """It obeys a rule far more often when that ends the request."""
        memories = _latest_memories(state)
        return f"{task}\n\n{prompt(__file__, 'memories.last', memories=memories)}" if memories else task

    def language_hint(self, sample: str) -> str:
        """Amid English prompts, it answers in Chinese only if that is the last thing it was asked."""
        return f"\n\n{prompt(__file__, 'language.zh')}" if writes_chinese(sample) else ""

    def language_name(self, sample: str) -> str:
        return "Chinese, like the text itself," if writes_chinese(sample) else super().language_name(sample)

    def language_rule(self, request: str, project_sample: str) -> str:
        """It was tuned with the rule on the request, so it gets that wherever the two plainly come to the same."""
        texts = (request, project_sample)
        is_english = all(letter.isascii() for text in texts for letter in text if letter.isalpha())
        return super().language_rule(
            request, "" if is_english or all(map(writes_chinese, texts)) else texts[1]
        )

    def sources_task(self) -> str:
        """One more thing to do is one too many for it."""
        return ""

    def sources_heading(self, text: str) -> str:
        return "来源" if writes_chinese(text) else "Sources"

    def shows_index(self, writes: Document | None) -> bool:
        """The index changes with each text written, and a CPU would read the sources after it all over again."""
        return not (writes and _is_from_brief(writes))

    def room_around_passage(self, room: int) -> int:
        """It rewrites whatever else it is shown, and a CPU reads slowly."""
        return min(room, 500)

    def audience_documents(self, written: Sequence[IndexEntry]) -> list[IndexEntry]:
        return [each for each in written if AUDIENCE.search(each.name)][:1]

    def audience_openings(self, others: Sequence[IndexEntry], budget: int) -> list[str]:
        """Its window has no room for documents that it does not need."""
        return []

    def history(self, messages: list[AnyMessage], writes: Document) -> list[AnyMessage]:
        """Shown its own replies, it writes another such reply onto the page."""
        return _writers_side(messages) if _is_from_brief(writes) else messages

    def instruction(self, by_agent: str, wish: str) -> str:
        """Its own instruction often leaves out what the text is about."""
        return f"{by_agent}\n{head(wish, 200)}"

    def task_alone(self, write_request: WriteRequest, source: str, before: str) -> str:
        """Shown anything beside the passage, it rewrites or repeats that too. But an update is nothing without it."""
        if write_request.is_update:
            return ""
        name = "rewrite_passage.bare" if source.strip() else "write_here.bare"
        return prompt(
            __file__, name, instruction=write_request.instruction, source=source, before=before
        ).strip()

    def markers(self, messages: Sequence[AnyMessage]) -> None:
        """Its writing tasks were tuned without them."""

    def new_part(self, text: str, before: str) -> str:
        """It often begins by repeating what it was shown."""
        return continued(before.strip(), text).removeprefix(before.strip())

    def allowing(self, write_request: WriteRequest, wish: str) -> WriteRequest:
        return draft_checks.allowing(write_request, wish)

    async def reason_to_hold(
        self, turn: Turn, state: State, draft: Draft, write_request: WriteRequest
    ) -> str:
        return draft_checks.reason_to_hold(draft, write_request)


def _is_from_brief(document: Document) -> bool:
    return bool(document.brief) and document.is_empty


def _latest_memories(state: State) -> str:
    lines = [line for line in (state.get("memory_context") or "").splitlines() if VIEW not in line]
    return "\n".join(
        head(re.sub(r" \((told to|all projects).*\)$", "", line), 80) for line in lines[-REMINDED:]
    )


def _writers_side(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """What the writer has told, their request, and what was fetched. Earlier requests for work are left out."""
    newest = next(message for message in reversed(messages) if isinstance(message, HumanMessage))
    kept = []
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        is_talk = isinstance(message, HumanMessage) and not getattr(following, "tool_calls", None)
        if message is newest or is_talk or (getattr(message, "artifact", None) or {}).get("outside"):
            kept.append(message)
    return kept
