"""Fetched and attached text in a conversation: what there is of it, and what the agent may then do unasked."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage, ToolMessage

from agents.research.sources import Citation
from agents.turns.context import Turn
from agents.turns.snapshot import AttachedFile, Snapshot, has_untrusted_feedback, load_files
from cocreate.conversations.history import attachments_among, has_untrusted_messages
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import IMAGE_TOKENS

# As many as one message can have.
MOST_IMAGES = 20


def most_images(model: Model) -> int:
    """The newest may take up to a third of the window."""
    return min(max(model.window // 3 // IMAGE_TOKENS, 1), MOST_IMAGES) if model.capabilities.images else 0


def attached_files(turn: Turn, messages: Sequence[AnyMessage]) -> list[AttachedFile]:
    ids = [file["id"] for file in attachments_among(messages)]
    return load_files(turn.run.conversation, ids, most_images=most_images(turn.model))


def unseen_images(files: Sequence[AttachedFile]) -> list[str]:
    return [file.name for file in files if file.is_image and not file.jpeg]


def holds_untrusted_content(snapshot: Snapshot, messages: Sequence[AnyMessage]) -> bool:
    """Whether the model can see such text. It can for as long as that stays in the conversation, not just for a turn."""
    return (
        has_untrusted_messages(messages) or bool(snapshot.reference_files) or snapshot.has_untrusted_feedback
    )


def sees_untrusted_content(turn: Turn, messages: Sequence[AnyMessage]) -> bool:
    """The same without a snapshot, which would take too long to load inside a tool's transaction."""
    return (
        has_untrusted_messages(messages)
        or turn.mode.reference_files.exists()
        or has_untrusted_feedback(turn.user, turn.project)
    )


def sources_among(messages: Sequence[AnyMessage]) -> list[Citation]:
    cards = (message.artifact or {} for message in messages if isinstance(message, ToolMessage))
    return list({each["number"]: each for card in cards for each in card.get("sources", [])}.values())
