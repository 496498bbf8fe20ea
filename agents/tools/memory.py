from typing import Literal

from django.utils.translation import gettext as _
from pydantic import Field
from rapidfuzz import fuzz, process, utils

from agents.prompting.tags import tagged
from agents.tools.base import InstantTool, Result
from agents.turns.context import Turn
from cocreate.conversations.actions import current_messages
from cocreate.conversations.history import has_untrusted_messages, load_history
from cocreate.conversations.models import Message
from cocreate.db.rows import Record
from cocreate.errors import NotFound, Refusal
from cocreate.llm.tokens import head, sentences_of
from memory.actions import Source, active_memories, clean_content, forget, remember
from memory.history import has_changed_since
from memory.model_calls import abridged
from memory.models import MemoryItem
from memory.secret_formats import codes_in
from memory.similarity import nearest
from memory.small_model.tool_checks import as_asked
from modes.actions import find_mode


class ManageMemory(InstantTool):
    """Remember or forget something, only when the writer asks you to."""

    id = "manage_memory"
    action: Literal["remember", "forget"]
    content: str = Field(description="One sentence. To forget: the memory's text")

    def to_confirm(self, turn: Turn) -> str:
        if turn.memories is None:
            return ""
        if self.action == "forget":
            return _("Forget: %(memory)s") % {"memory": self._meant(turn).content}
        return _("Remember: %(memory)s") % {"memory": clean_content(self.content)}

    def subjects(self, turn: Turn) -> list[Record]:
        return [self._meant(turn)] if self.action == "forget" else []

    def run(self, turn: Turn) -> Result:
        message = turn.run.message
        if turn.memories is None or message.off_record:
            raise Refusal(_("Memory is paused here, so nothing was changed."))
        if message.repeated or (message.runs.count() > 1 and has_changed_since(message)):
            raise Refusal(_("Nothing was changed: memory has read this message, and has been changed since."))
        content = self.content
        if turn.model.capabilities.needs_guidance:
            content = as_asked(self.action, content, message)
        sentences = sentences_of(abridged(message.content, 2000))
        quote = (nearest(content, sentences) or sentences)[0]
        # The same sentence may hold a password that the model has rightly left out.
        source = Source(message, quote if codes_in(quote) <= codes_in(content) else "")
        if self.action == "forget":
            memory = forget(self._meant(turn), source=source)
            return Result(
                f"Forgotten: {memory.content}", _("Forgot: %(memory)s") % {"memory": memory.content}
            )
        memory = remember(user=turn.user, project=turn.project, content=content, source=source)
        return Result(
            f"Remembered: {memory.content}", _("Remembered: %(memory)s") % {"memory": memory.content}
        )

    def _meant(self, turn: Turn) -> MemoryItem:
        """The one memory that is quoted, or holds the quote. A near miss could be its opposite."""
        memories = {memory: memory.content for memory in active_memories(turn.user, turn.project)}
        matches = process.extract(
            self.content, memories, scorer=fuzz.partial_ratio, processor=utils.default_process
        )
        wanted = utils.default_process(self.content)
        exact = [memory for text, score, memory in matches if utils.default_process(text) == wanted]
        quoted = exact[:1] or [memory for text, score, memory in matches if score == 100]
        if len(quoted) == 1:
            return quoted[0]
        closest = " | ".join(match[0] for match in matches) or "–"
        raise NotFound(
            _("Nothing was forgotten. Quote one memory exactly. The nearest: %(nearest)s")
            % {"nearest": closest}
        )


class ReadModeHistory(InstantTool):
    """Read the writer's latest conversation with another mode."""

    id = "read_mode_history"
    mode_name: str
    limit: int = 10

    def run(self, turn: Turn) -> Result:
        mode = find_mode(turn.user, self.mode_name)
        said = current_messages(user=turn.user, project=turn.project, mode=mode)
        spoken = said.on_record().filter(conversation__memory_paused=False).exclude(role=Message.Role.TOOL)
        messages = list(spoken.exclude(content="").reverse()[: max(1, min(self.limit, 20))])[::-1]
        room = min(turn.model.window // 5, 12_000) // max(len(messages), 1)
        lines = [
            f"{'writer' if message.role == Message.Role.USER else mode.name}: {head(message.content, room)}"
            for message in messages
        ]
        exposed = messages and (
            has_untrusted_messages(load_history(messages[0].conversation)) or mode.reference_files.exists()
        )
        return Result(
            tagged("conversation", "\n".join(lines) or "(no messages)", mode=mode.name),
            _("Read the conversation with %(mode)s") % {"mode": mode.label},
            more={"outside": True} if exposed else {},
        )
