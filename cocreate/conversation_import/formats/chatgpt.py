"""ChatGPT's export: a tree of nodes, of which the writer saw one branch, and not all of that."""

import json
import re
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from cocreate.conversation_import.formats.canvas_updates import Updater
from cocreate.conversation_import.formats.chat import Canvas, Chat, ChatMessage, branch, chat_of, not_applied
from cocreate.conversation_import.formats.values import (
    attributes_of,
    dict_of,
    dicts_of,
    line_of,
    link_to,
    text_of,
    time_of,
)
from cocreate.errors import Refusal
from cocreate.web.api_input import parse_json

# Between private characters: a kind, and its arguments. Older replies cite in brackets with a dagger.
MARKER = re.compile(
    r"(?P<space> ?)(?P<marker>\ue200(?P<kind>\w*+)\ue202?(?P<arguments>[^\ue200\ue201]*+)\ue201"
    r"|【\d[\d:]{0,20}†[^【】]*+】)|[\ue200-\ue206]"
)
# Newer replies hold a canvas themselves.
WRITING = re.compile(r"(?m)^:::writing\{(?P<about>[^{}\n]*+)\} *+\n(?P<text>(?>(?:(?!:::).*+\n)*))::: *+$")
SHOWN = ("text", "multimodal_text")


def read(chat: dict[str, Any], updater: Updater) -> Chat:
    nodes = branch(
        _with_parents(dict_of(chat["mapping"])),
        chat.get("current_node"),
        parent="parent",
        time=lambda node: dict_of(node.get("message")).get("create_time"),
    )
    path = _with_reports([(id, message) for id, node in nodes if (message := dict_of(node.get("message")))])
    canvases, drawn = _Canvases(updater, line_of(chat.get("title"))), []
    messages: list[ChatMessage] = []
    for at, (id, message) in enumerate(path):
        role, metadata = _role(message), dict_of(message.get("metadata"))
        canvases.take_pasted(dict_of(metadata.get("canvas")))
        recipient = text_of(message.get("recipient")) or "all"
        if role == "assistant" and recipient in ("canmore.create_textdoc", "canmore.update_textdoc"):
            result = path[at + 1][1] if at + 1 < len(path) else {}
            canvases.take_call(id, _text(message), result if _role(result) == "tool" else {})
        elif role == "tool" and dict_of(message.get("author")).get("name") != "python":
            drawn += _pictures(message)
        elif role in ("user", "assistant") and recipient == "all" and _is_shown(message):
            said = ChatMessage(
                id=line_of(id), role=role, text=_text(message), at=time_of(message.get("create_time"))
            )
            files = [
                line_of(each.get("name")) or _("a file") for each in dicts_of(metadata.get("attachments"))
            ]
            said.left_out = files or _pictures(message)
            if role == "assistant":
                said.text = canvases.take_blocks(id, _without_markers(said.text, metadata))
                if said.text.strip():
                    said.documents, canvases.written = list(dict.fromkeys(canvases.written)), []
                    said.left_out, drawn = [*drawn, *said.left_out], []
            elif drawn:
                messages.append(_only_pictures(messages, drawn))
                drawn = []
            messages.append(said)
    if drawn:
        messages.append(_only_pictures(messages, drawn))
    return chat_of(
        "ChatGPT",
        id=chat.get("conversation_id") or chat.get("id"),
        title=chat.get("title"),
        created_at=chat.get("create_time"),
        updated_at=chat.get("update_time"),
        messages=messages,
        documents=list(canvases.by_id.values()),
        warnings=canvases.warnings,
    )


def _only_pictures(before: list[ChatMessage], drawn: list[str]) -> ChatMessage:
    """A reply without words has no message of its own."""
    id = f"{before[-1].id}:after" if before else ""
    return ChatMessage(id=id, role="assistant", text="", at=None, left_out=drawn)


def _with_reports(path: list[tuple[str, dict[str, Any]]]) -> list[tuple[str, dict[str, Any]]]:
    """The report of a deep research is no message of the tree. It is in the state of the box that showed it."""
    whole, seen = [], {""}
    for id, message in path:
        whole.append((id, message))
        if not (state := dict_of(dict_of(message.get("metadata")).get("chatgpt_sdk")).get("widget_state")):
            continue
        with suppress(ValueError, Refusal):
            report = dict_of(
                dict_of(parse_json(state) if isinstance(state, str) else state).get("report_message")
            )
            if (text := _text(report)) not in seen:
                seen.add(text)
                whole.append((f"{id}:report", {**report, "author": {"role": "assistant"}}))
    return whole


def _with_parents(nodes: dict[str, Any]) -> dict[str, Any]:
    """Some programs that rewrite an export keep only each node's children."""
    if all("parent" in dict_of(node) for node in nodes.values()):
        return nodes
    children = ((id, dict_of(node).get("children")) for id, node in nodes.items())
    parents = {text_of(child): id for id, each in children if isinstance(each, list) for child in each}
    return {id: {"parent": parents.get(id), **dict_of(node)} for id, node in nodes.items()}


def _role(message: dict[str, Any]) -> Any:
    return dict_of(message.get("author")).get("role")


def _is_shown(message: dict[str, Any]) -> bool:
    """Custom instructions, memories and reasoning come as other types of content, or as hidden messages."""
    metadata = dict_of(message.get("metadata"))
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    return not is_hidden and dict_of(message.get("content")).get("content_type", "text") in SHOWN


def _text(message: dict[str, Any]) -> str:
    """What was spoken aloud is a part with a `text`."""
    content = dict_of(message.get("content"))
    if not isinstance(parts := content.get("parts"), list):
        return text_of(content.get("text"))
    return "\n\n".join(filter(None, (text_of(dict_of(part).get("text", part)) for part in parts)))


def _pictures(message: dict[str, Any]) -> list[str]:
    parts = dicts_of(dict_of(message.get("content")).get("parts"))
    return [_("a picture") for part in parts if part.get("content_type") == "image_asset_pointer"]


def _without_markers(text: str, metadata: dict[str, Any]) -> str:
    """A citation becomes the link that the export gives for it, and a named thing its name."""
    if not any(sign in text for sign in "【\ue200\ue201\ue202\ue203\ue204\ue205\ue206"):
        return text
    references = {
        text_of(each.get("matched_text")): text_of(each.get("alt"))[:2000]
        for each in dicts_of(metadata.get("content_references"))
    }
    cited = {
        str(each.get("start_ix")): link_to(dict_of(each.get("metadata")).get("url"))
        for each in dicts_of(metadata.get("citations"))
    }

    def plain(found: re.Match[str]) -> str:
        if not found["marker"]:
            return ""
        shown = references.get(found["marker"], "")
        if not shown and found["kind"] == "entity":
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                shown = line_of(json.loads(found["arguments"])[1])
        return found["space"] + shown if shown else cited.get(str(found.start("marker")), "")

    return MARKER.sub(plain, text)


class _Canvases:
    """Replays what was done on the canvas. The export holds the calls, and not the texts that they left."""

    def __init__(self, updater: Updater, title: str) -> None:
        self.updater, self.title = updater, title
        self.by_id: dict[str, Canvas] = {}
        self.current: Canvas | None = None
        # The names of those that were written since the last reply.
        self.written: list[str] = []
        self.warnings: list[str] = []

    def take_pasted(self, about: dict[str, Any]) -> None:
        for each in dicts_of(about.get("user_created_textdocs")):
            id = line_of(each.get("textdoc_id") or each.get("user_created_temp_textdoc_id"))
            self._add(id or f"#{len(self.by_id)}", each.get("title"), each.get("type"), each.get("content"))
        self.current = self.by_id.get(line_of(about.get("textdoc_id")), self.current)

    def take_call(self, id: str, arguments: str, result: dict[str, Any]) -> None:
        about = dict_of(dict_of(result.get("metadata")).get("canvas"))
        if about.get("is_failure") or dict_of(result.get("content")).get("content_type") == "system_error":
            return
        try:
            call = dict_of(parse_json(arguments))
        except (ValueError, Refusal):
            call = {}
        canvas_id = line_of(about.get("textdoc_id") or call.get("textdoc_id"))
        if "content" in call:
            canvas = self._add(canvas_id or line_of(id), call.get("name"), call.get("type"), call["content"])
        elif "updates" in call and (found := self.by_id.get(canvas_id, self.current)):
            canvas = self.current = found
            for update in dicts_of(call["updates"]):
                text = self.updater.apply(
                    canvas.text,
                    text_of(update.get("pattern")),
                    text_of(update.get("replacement")),
                    everywhere=update.get("multiple") is True,
                )
                if text is None:
                    self.warnings.append(not_applied(canvas.name))
                else:
                    canvas.text = text
        else:
            self.warnings.append(_("A text on its canvas is incomplete in the export, and was left out."))
            return
        self.written.append(canvas.name)

    def take_blocks(self, message_id: str, text: str) -> str:
        """Gives the reply without their fences. A mail or a post is part of the reply, and no document."""

        def unfenced(found: re.Match[str]) -> str:
            about = attributes_of(found["about"])
            if about.get("variant", "document") in ("document", "standard"):
                id = line_of(about.get("id")) or f"{line_of(message_id)}:{found.start()}"
                self.written.append(self._add(id, about.get("title"), "document", found["text"]).name)
            return found["text"].rstrip("\n")

        return WRITING.sub(unfenced, text) if ":::" in text else text

    def _add(self, id: str, name: object, kind: object, text: object) -> Canvas:
        language = text_of(kind).removeprefix("code/") if text_of(kind).startswith("code") else None
        self.current = Canvas(id=id, name=line_of(name) or self.title, text=text_of(text), language=language)
        self.by_id[id] = self.current
        return self.current
