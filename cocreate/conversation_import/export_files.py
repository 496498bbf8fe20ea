"""The conversations in an uploaded export, whichever product made it and however it is packed."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from django.conf import settings
from django.utils.translation import gettext as _
from ninja import Field, Schema

from cocreate.conversation_import.formats import chatgpt, claude, open_webui
from cocreate.conversation_import.formats.canvas_updates import Updater
from cocreate.conversation_import.formats.chat import Chat, Unreadable
from cocreate.conversation_import.formats.values import dict_of, line_of
from cocreate.conversation_import.json_items import (
    LONGEST_TEXT,
    BrokenJson,
    TextTooLong,
    TooLargeItem,
    items_in,
)
from cocreate.documents.files.uploads import MEGABYTE
from cocreate.documents.files.zips import DAMAGE, Member, is_zip, require_room, size_of, unzipping
from cocreate.errors import Refusal

# A large export is split into conversations-000.json and so on. Open WebUI's has the second name.
CONVERSATIONS = re.compile(r"(conversations|chat-export|all-chats-export)([-_ ].*)?\.json", re.I)
MOST_CONVERSATIONS = 100_000
# A list that begins with so many items that have not even an id is some other file.
MOST_WITHOUT_ID = 1000


class Problem(Schema):
    id: str = Field(default="", description="The conversation's, in the export. Empty if that is not known.")
    title: str = Field(description="The conversation's, or the file's name.")
    reason: str


def conversations_in(file: IO[bytes], name: str) -> Iterator[Chat | Problem]:
    """Refuses a file in which it finds no conversation, before it has given anything."""
    if not size_of(file):
        raise Refusal(_("“%(name)s” is empty.") % {"name": name})
    found = _up_to_limit(_in_upload(file, name), name)
    problems: list[Problem] = []
    in_a_row = 0
    for each in found:
        if isinstance(each, Chat):
            yield from chain(problems, [each], found)
            return
        problems.append(each)
        in_a_row = 0 if each.id else in_a_row + 1
        if in_a_row == MOST_WITHOUT_ID:
            break
    cause = problems[0].reason if problems else _("Its list of conversations is empty.")
    message = _("No conversation could be read from “%(name)s”. %(cause)s")
    raise Refusal(message % {"name": name, "cause": cause})


def _up_to_limit(found: Iterator[Chat | Problem], name: str) -> Iterator[Chat | Problem]:
    yield from islice(found, MOST_CONVERSATIONS)
    if next(found, None):
        reason = _("It holds more than %(most)d conversations, and the rest were not read.")
        yield Problem(title=name, reason=reason % {"most": MOST_CONVERSATIONS})


def _in_upload(file: IO[bytes], name: str) -> Iterator[Chat | Problem]:
    updater = Updater()
    if not is_zip(file):
        yield from _in_json(file, name, updater)
        return
    with unzipping(file, name, inner_zips=_inner_zips) as members:
        parts = sorted(_parts(members), key=lambda each: each.path)
        if not parts:
            message = _("“%(name)s” holds no conversations.json, so it is not an export of conversations.")
            raise Refusal(message % {"name": name})
        require_room(parts, most=settings.LARGE_UPLOAD_SIZE, name=name)
        for part in parts:
            try:
                with part.open() as unpacked:
                    yield from _in_json(unpacked, part.name, updater)
            except DAMAGE:
                yield Problem(title=part.name, reason=_("The zip is damaged here. Download it again."))


def _parts(members: list[Member]) -> list[Member]:
    named = [each for each in members if CONVERSATIONS.fullmatch(each.name)]
    return named or (members if len(members) == 1 and members[0].name.lower().endswith(".json") else [])


def _inner_zips(members: list[Member]) -> list[Member]:
    """An export from OpenAI's privacy portal has the usual one inside, beside others."""
    zips = [] if _parts(members) else [each for each in members if each.name.lower().endswith(".zip")]
    return [each for each in zips if "conversations" in each.name.lower()] or zips


def _in_json(file: IO[bytes], name: str, updater: Updater) -> Iterator[Chat | Problem]:
    count = 0
    try:
        for item in items_in(file):
            wrapped = dict_of(item).get("conversations")
            for each in wrapped if isinstance(wrapped, list) else [item]:
                count += 1
                yield _read(each, f"{name}, {count}", updater)
    except TextTooLong:
        reason = _("It holds a text of more than %(limit)d MB, and nothing after that was read.")
        yield Problem(title=name, reason=reason % {"limit": LONGEST_TEXT // MEGABYTE})
    except BrokenJson:
        reason = (
            _("It is cut short or damaged after conversation %(count)d, and the rest was not read.")
            % {"count": count}
            if count
            else _("It is not JSON, or it is cut short. Choose the export's zip, or its conversations.json.")
        )
        yield Problem(title=name, reason=reason)


def _read(item: Any, place: str, updater: Updater) -> Chat | Problem:
    fields = item.members if isinstance(item, TooLargeItem) else dict_of(item)
    id = line_of(fields.get("conversation_id") or fields.get("id") or fields.get("uuid"))
    try:
        if isinstance(item, TooLargeItem):
            raise Unreadable(_("It is too large to read."))
        if "mapping" in fields:
            return chatgpt.read(fields, updater)
        if "chat_messages" in fields:
            return claude.read(fields)
        if open_webui.is_one(fields):
            return open_webui.read(fields)
        if fields.keys() & {"conversations_memory", "memory_files"}:
            raise Unreadable(_("It holds Claude's memories. Bring those in under Memory."))
        raise Unreadable(_("It is not in the form that ChatGPT, Claude or Open WebUI exports."))
    except Unreadable as cause:
        return Problem(
            id=id, title=line_of(fields.get("title") or fields.get("name")) or place, reason=str(cause)
        )
