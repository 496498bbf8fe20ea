"""Claude's export: messages of content blocks, with artifacts as tool calls or, in older ones, as tags."""

import html
import re
from typing import Any

from django.utils.translation import gettext as _

from cocreate.conversation_import.formats.chat import (
    AttachedText,
    Canvas,
    Chat,
    Said,
    branch,
    chat_of,
    dict_of,
    dicts_of,
    line_of,
    not_applied,
    text_of,
    time_of,
)
from cocreate.documents.files.names import PROSE, language_of, split_name

# A reply that was cut off has no end tag.
TAG = re.compile(
    r"<(?P<tag>antArtifact|antThinking)\b(?P<about>[^<>]*+)>(?P<text>.*?)(?:</(?P=tag)>|\Z)", re.S
)
ATTRIBUTE = re.compile(r'\b(\w++)="([^"]*+)"')
# What a message's `text` has in place of each tool call.
UNSUPPORTED = re.compile(
    r"```\n(This block is not supported on your current device yet|Viewing artifacts).*\n```"
)
LANGUAGES = {
    "text/html": "html",
    "image/svg+xml": "xml",
    "application/vnd.ant.react": "javascript",
    "application/vnd.ant.mermaid": "other",
    "application/vnd.ant.code": "other",
}


def read(chat: dict[str, Any]) -> Chat:
    artifacts, messages = _Artifacts(), []
    for message in _standing(chat):
        if message.get("sender") not in ("human", "assistant"):
            continue
        is_reply = message["sender"] == "assistant"
        artifacts.written = []
        text = _reply(message, artifacts) if is_reply else _question(message)
        attachments = [
            AttachedText(name=line_of(each.get("file_name")) or "paste.txt", text=content)
            for each in dicts_of(message.get("attachments"))
            if (content := text_of(each.get("extracted_content"))).strip()
        ]
        files = [line_of(each.get("file_name")) or _("a file") for each in dicts_of(message.get("files"))]
        kept = {each.name for each in attachments}
        said = Said(
            id=line_of(message.get("uuid")),
            role="assistant" if is_reply else "user",
            text=text,
            at=time_of(message.get("created_at")),
            attachments=attachments,
            left_out=[name for name in files if name not in kept],
            documents=list(dict.fromkeys(artifacts.written)),
        )
        messages.append(said)
    return chat_of(
        "Claude",
        id=chat.get("uuid"),
        title=chat.get("name"),
        created_at=chat.get("created_at"),
        updated_at=chat.get("updated_at"),
        messages=messages,
        documents=list(artifacts.by_id.values()),
        warnings=artifacts.warnings,
    )


def _standing(chat: dict[str, Any]) -> list[dict[str, Any]]:
    """Newer exports name each message's parent, and hold the branches that an edit or a retry left behind."""
    messages = dicts_of(chat["chat_messages"])
    nodes = {text_of(each.get("uuid")): each for each in messages}
    if not all(each.get("parent_message_uuid") for each in messages[1:]) or not any(
        text_of(each.get("parent_message_uuid")) in nodes for each in messages
    ):
        return messages
    current = chat.get("current_leaf_message_uuid")
    path = branch(nodes, current, parent="parent_message_uuid", time=lambda node: node.get("created_at"))
    return [message for _id, message in path]


def _question(message: dict[str, Any]) -> str:
    blocks = [text_of(each.get("text")) for each in dicts_of(message.get("content"))]
    text = "\n\n".join(filter(None, blocks)) or text_of(message.get("text"))
    return text.strip("\n") if text.strip() else ""


def _reply(message: dict[str, Any], artifacts: "_Artifacts") -> str:
    """From its blocks if it has any, since `text` also holds its reasoning."""
    blocks = dicts_of(message.get("content")) or [{"text": UNSUPPORTED.sub("", text_of(message.get("text")))}]
    texts = []
    for block, following in zip(blocks, [*blocks[1:], {}], strict=True):
        kind = block.get("type", "text")
        if kind == "text":
            texts.append(TAG.sub(artifacts.take_tag, text_of(block.get("text"))).strip())
        elif kind == "tool_use" and not following.get("is_error"):
            artifacts.take_call(block.get("name"), dict_of(block.get("input")))
    return "\n\n".join(filter(None, texts))


class _Artifacts:
    def __init__(self) -> None:
        self.by_id: dict[str, Canvas] = {}
        # The names of those that the present message has written.
        self.written: list[str] = []
        self.warnings: list[str] = []

    def take_tag(self, found: re.Match[str]) -> str:
        if found["tag"] == "antArtifact":
            about = {name: html.unescape(value) for name, value in ATTRIBUTE.findall(found["about"])}
            self._write(about.get("identifier") or about.get("title"), about, found["text"].strip("\n"))
        return ""

    def take_call(self, tool: object, call: dict[str, Any]) -> None:
        if tool == "artifacts" and call.get("command") == "update" and "old_str" in call:
            self._update(call.get("id"), call)
        elif tool == "artifacts" and call.get("content"):
            self._write(call.get("id"), call, call["content"])
        # With its file tools, only what Claude puts among the outputs is shown to the writer.
        elif tool == "create_file" and "/outputs/" in (path := line_of(call.get("path"))):
            name = path.rpartition("/")[2]
            stem, extension = split_name(name)
            about = (
                {"title": stem} if extension in PROSE else {"title": name, "language": language_of(extension)}
            )
            self._write(path, about, call.get("file_text"))
        elif tool == "str_replace" and line_of(call.get("path")) in self.by_id:
            self._update(call["path"], call)

    def _write(self, id: object, about: dict[str, Any], text: object) -> None:
        """A rewrite need not repeat the title and the type."""
        key, kind = line_of(id), text_of(about.get("type"))
        canvas = self.by_id.setdefault(key, Canvas(id=key, name=key, text=""))
        canvas.name, canvas.text = line_of(about.get("title")) or canvas.name, text_of(text)
        if kind or about.get("language"):
            language = line_of(about.get("language")) or LANGUAGES.get(kind)
            canvas.language = (
                None if kind in ("text/markdown", "text/plain") or language == "markdown" else language
            )
        self.written.append(canvas.name)

    def _update(self, id: object, call: dict[str, Any]) -> None:
        canvas, old = self.by_id.get(line_of(id)), text_of(call.get("old_str"))
        if canvas and old and old in canvas.text:
            canvas.text = canvas.text.replace(old, text_of(call.get("new_str")), 1)
            self.written.append(canvas.name)
        else:
            self.warnings.append(not_applied(canvas.name if canvas else line_of(id)))
