"""A small model calls the memory tool unasked, so its calls are held against the writer's words."""

import re

from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.conversations.models import Message
from cocreate.errors import Refusal
from memory.actions import secret_refusal
from memory.similarity import share
from memory.small_model.dates import made_absolute
from memory.small_model.own_words import statements
from memory.small_model.secrets import names_secret

ASKS_TO_REMEMBER = re.compile(
    r"\b(remember|memori[sz]e|in mind|make a note)\b|记[住下得着]|记一下", re.IGNORECASE
)
ASKS_TO_FORGET = re.compile(
    r"\b(forget|remove|delete|drop|erase|scrap|discard|no longer|any ?more|yes)\b|[忘删]|取消|去掉|作废|不再|是的",
    re.IGNORECASE,
)


def as_asked(action: str, content: str, message: Message) -> str:
    """The content to use, or a refusal. Reflection still reads the message, whatever is refused here."""
    if action == "forget":
        if not ASKS_TO_FORGET.search(message.content):
            raise Refusal(_("Nothing was forgotten: the writer has not asked for that."))
        return content
    if names_secret(content):
        raise secret_refusal()
    at_hand = statements(message.content)
    if ASKS_TO_REMEMBER.search(message.content):
        # "Remember that" may point at pasted text, or at what was said just before.
        earlier = message.conversation.messages.standing().filter(sequence__lte=message.sequence)
        at_hand = [each.content for each in earlier.exclude(role=Message.Role.TOOL).reverse()[:3]]
    if share(content, found_in=" ".join(at_hand)) < 0.5:
        raise Refusal(_("Nothing was remembered: the writer has not said that."))
    return made_absolute(content, today=timezone.localdate(message.created_at))
