"""A conversation as a Markdown file."""

from django.utils.translation import gettext as _

from cocreate.conversations.models import Conversation, Message
from cocreate.text.markdown_escaping import escape


def as_markdown(conversation: Conversation) -> str:
    parts = [f"# {escape(conversation.title or str(conversation))}"]
    speaker = None
    for message in conversation.messages.standing():
        name = _("You") if message.role == Message.Role.USER else conversation.mode.label
        if name != speaker:
            parts.append(f"## {escape(name)}")
        speaker = name
        parts.append(
            f"> {escape(message.card['text'])}" if message.role == Message.Role.TOOL else message.content
        )
        parts += [
            f"- \\[{each['number']}\\] {escape(each['title'])}: <{each['url']}>"
            for each in message.extra.get("sources", [])
        ]
    return "\n\n".join(filter(None, parts)) + "\n"
