"""Fetched and attached text in a conversation: what there is of it, and what the agent may then do unasked."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AnyMessage, ToolMessage

from agents.prompting.comments import has_comments_from_outside
from agents.research.sources import Citation
from agents.turns.context import Viewpoint
from cocreate.conversations.history import attachments_among, holds_outside_text
from cocreate.documents.files.images import shrunk
from cocreate.documents.models import Attachment
from cocreate.llm.tokens import IMAGE_TOKENS

# As many as one message can have.
MOST_IMAGES = 20


def attached(view: Viewpoint, messages: Sequence[AnyMessage]) -> list[Attachment]:
    """The files of these messages, the newest first."""
    ids = [file["id"] for file in attachments_among(messages)]
    found = {str(each.pk): each for each in view.files.filter(pk__in=ids)} if ids else {}
    return [found[id] for id in ids if id in found]


def unseen_images(view: Viewpoint, files: Sequence[Attachment]) -> list[Attachment]:
    """Those that the model is not shown. The first may take up to a third of its window."""
    room = max(view.model.window // 3 // IMAGE_TOKENS, 1) if view.model.capabilities.images else 0
    return [file for file in files if file.image_id][min(room, MOST_IMAGES) :]


def image_blocks(view: Viewpoint, files: Sequence[Attachment]) -> list[dict[str, Any]]:
    unseen = unseen_images(view, files)
    return [
        {"type": "image", "base64": b64encode(shrunk(file.image)).decode(), "mime_type": "image/jpeg"}
        for file in files
        if file not in unseen and file.image
    ]


def is_exposed(view: Viewpoint, messages: Sequence[AnyMessage]) -> bool:
    """Whether the model can see such text. It can for as long as that stays in the conversation, not just for a turn."""
    return (
        holds_outside_text(messages) or view.mode.reference_files.exists() or has_comments_from_outside(view)
    )


def sources_among(messages: Sequence[AnyMessage]) -> list[Citation]:
    cards = (message.artifact or {} for message in messages if isinstance(message, ToolMessage))
    return list({each["number"]: each for card in cards for each in card.get("sources", [])}.values())
