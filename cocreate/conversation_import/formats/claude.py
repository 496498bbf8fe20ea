"""Claude's export: messages of content blocks, with artifacts as tool calls or, in older ones, as tags."""

import html
import re
import shlex
from collections import Counter
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from cocreate.conversation_import.formats.chat import (
    AttachedText,
    Canvas,
    Chat,
    ChatMessage,
    branch,
    chat_of,
    not_applied,
)
from cocreate.conversation_import.formats.values import (
    attributes_of,
    dict_of,
    dicts_of,
    line_of,
    link_to,
    text_of,
    time_of,
)
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.files.names import PROSE, language_of, split_name

# A reply that was cut off has no end tag.
TAG = re.compile(
    r"<(?P<tag>antArtifact|antThinking)\b(?P<about>[^<>]*+)>(?P<text>.*?)(?:</(?P=tag)>|\Z)", re.S
)
# What a message's `text` has in place of each tool call.
UNSUPPORTED = re.compile(
    r"```\n(This block is not supported on your current device yet|Viewing artifacts).*\n```"
)
# A draft may be made elsewhere, and then be copied to where the writer sees it.
OUTPUTS = "/outputs/"
COPY = re.compile(r"\b(?:cp|mv) ++(?P<paths>[^;&|\n]{1,2000}+)")
MOST_COPIES = 3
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
        artifacts.written, artifacts.left_out = [], []
        text = _reply(message, artifacts) if is_reply else _question(message)
        attachments = [
            AttachedText(name=line_of(each.get("file_name")) or "paste.txt", text=content)
            for each in dicts_of(message.get("attachments"))
            if (content := text_of(each.get("extracted_content"))).strip()
        ]
        named = [each for each in dicts_of(message.get("attachments")) if each.get("file_name")]
        given = dicts_of(message.get("files")) or named
        files = [line_of(each.get("file_name")) or _("a file") for each in given]
        files += [name for name in dict.fromkeys(artifacts.left_out) if name not in files]
        kept = {each.name for each in attachments} | (artifacts.file_names if is_reply else set())
        said = ChatMessage(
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
    ids = [text_of(each.get("uuid")) for each in messages]
    parents = [text_of(each.get("parent_message_uuid")) for each in messages]
    known = set(ids) - {""}
    if len(known) < len(ids) or not known.intersection(parents):
        return messages
    nodes, is_tree = {}, ids[0] in parents
    for id, parent, before, message in zip(ids, parents, ["", *ids], messages, strict=False):
        begins_anew = is_tree and parent == parents[0] and message.get("sender") == "human"
        # Where a parent is missing from the export, all that came before it would otherwise be lost.
        nodes[id] = {**message, "parent": parent if parent in known or begins_anew else before}
    current = chat.get("current_leaf_message_uuid")
    path = branch(nodes, current, parent="parent", time=lambda node: node.get("created_at"))
    return [message for _id, message in path]


def _question(message: dict[str, Any]) -> str:
    blocks = [text_of(each.get("text")) for each in dicts_of(message.get("content"))]
    return "\n\n".join(filter(None, blocks)) or text_of(message.get("text"))


def _reply(message: dict[str, Any], artifacts: "_Artifacts") -> str:
    """From its blocks if it has any, since `text` also holds its reasoning."""
    blocks = dicts_of(message.get("content"))
    if not any(each.get("text") or each.get("type", "text") != "text" for each in blocks):
        blocks = [{"text": message.get("text")}]
    failed = {text_of(each.get("tool_use_id")) for each in blocks if each.get("is_error")} - {""}
    texts = []
    for block, following in zip(blocks, [*blocks[1:], {}], strict=True):
        kind = block.get("type", "text")
        if kind == "text":
            text = UNSUPPORTED.sub("", _cited(block.get("text"), block.get("citations")))
            texts.append(TAG.sub(artifacts.take_tag, text).strip())
        elif kind == "tool_use":
            has_failed = following.get("is_error") and not following.get("tool_use_id")
            if not has_failed and text_of(block.get("id")) not in failed:
                call = dict_of(block.get("input"))
                artifacts.take_call(block.get("name"), call)
                texts += _drafts(call) if block.get("name") == "message_compose_v1" else []
    return "\n\n".join(filter(None, texts))


def _drafts(call: dict[str, Any]) -> list[str]:
    """A mail or a post that Claude shows in a box is part of its reply."""
    parts = ("label", "subject", "body")
    return [text_of(each.get(part)).strip() for each in dicts_of(call.get("variants")) for part in parts]


def _cited(text: object, citations: object) -> str:
    """The export keeps the sources beside the text, with the place where each claim ends."""
    if not (citations and isinstance(text, str)):
        return text_of(text)
    marks = set()
    for each in dicts_of(citations):
        end, link = each.get("end_index"), link_to(each.get("url") or dict_of(each.get("details")).get("url"))
        if isinstance(end, int) and 0 <= end <= len(text):
            marks.add((end, link))
    parts, start = [], 0
    for end, link in sorted(marks):
        parts += [text[start:end], link]
        start = end
    return text_of("".join(parts) + text[start:])


class _Artifacts:
    def __init__(self) -> None:
        self.by_id: dict[str, Canvas] = {}
        # All that Claude made with its file tools, by path, and the names of those that the writer was shown.
        self.files: dict[str, Canvas] = {}
        self.file_names: set[str] = set()
        self.copies: Counter[str] = Counter()
        # The names of what the present message has written, and of what it gave that the export lacks.
        self.written: list[str] = []
        self.left_out: list[str] = []
        self.warnings: list[str] = []

    def take_tag(self, found: re.Match[str]) -> str:
        if found["tag"] == "antArtifact":
            about = {name: html.unescape(value) for name, value in attributes_of(found["about"]).items()}
            self._write(about.get("identifier") or about.get("title"), about, found["text"].strip("\n"))
        return ""

    def take_call(self, tool: object, call: dict[str, Any]) -> None:
        path = line_of(call.get("path") or call.get("file_path"))
        if tool == "artifacts" and call.get("command") == "update" and call.get("old_str"):
            id = line_of(call.get("id"))
            self._update(self.by_id.get(id) or Canvas(id=id, name=id, text=""), call)
        elif tool == "artifacts" and call.get("content"):
            id = line_of(call.get("id") or call.get("title"))
            self._write(id, call, _cited(call["content"], call.get("md_citations")))
        elif tool in ("create_file", "Write"):
            self._save(path, text_of(call.get("file_text") or call.get("content")))
        elif tool in ("str_replace", "Edit") and path in self.files:
            self._update(self.files[path], call)
        elif tool in ("bash_tool", "Bash"):
            for found in COPY.finditer(text_of(call.get("command"))):
                with suppress(ValueError):
                    self._copy(*shlex.split(found["paths"]))
        elif tool in ("present_files", "Artifact"):
            paths = call.get("filepaths")
            for each in filter(None, map(line_of, paths if isinstance(paths, list) else [path])):
                self._show(each)

    def _save(self, path: str, text: str) -> None:
        name = path.rpartition("/")[2]
        stem, extension = split_name(name)
        name, language = (stem, None) if extension in PROSE else (name, language_of(extension))
        self.files.setdefault(path, Canvas(id=path, name=name, text="", language=language)).text = text
        if OUTPUTS in path or path in self.by_id:
            self._show(path)

    def _copy(self, *arguments: str) -> None:
        *sources, target = arguments
        for source in sources:
            file = self.files.get(source) or self.files.get(f"/home/claude/{source}")
            # Or a small export could hold a long text thousands of times.
            if file and self.copies[file.text] < MOST_COPIES:
                self.copies[file.text] += 1
                is_folder = not split_name(target.rpartition("/")[2])[1]
                name = source.rpartition("/")[2]
                self._save(line_of(f"{target.rstrip('/')}/{name}" if is_folder else target), file.text)

    def _show(self, path: str) -> None:
        """A file that a program made, such as a Word file, is not in the export."""
        name = path.rpartition("/")[2]
        if file := self.files.get(path):
            self.by_id[path] = file
            self.file_names.add(name)
            self.written.append(file.name)
        else:
            self.left_out.append(name)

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

    def _update(self, canvas: Canvas, call: dict[str, Any]) -> None:
        old, new = (text_of(call.get(f"{age}_str", call.get(f"{age}_string"))) for age in ("old", "new"))
        count = canvas.text.count(old) if call.get("replace_all") is True else int(old in canvas.text)
        if old and count and len(canvas.text) + count * (len(new) - len(old)) <= MAX_LENGTH:
            canvas.text = canvas.text.replace(old, new, count)
            self.written += [canvas.name] if canvas.id in self.by_id else []
        elif canvas.id in self.by_id or canvas.id not in self.files:
            self.warnings.append(not_applied(canvas.name))
