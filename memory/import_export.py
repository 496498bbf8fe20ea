"""Imports and exports memories as Markdown and JSON files."""

import json
import re
from collections import defaultdict
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cocreate.accounts.models import User
from cocreate.db.inserts import Insert
from cocreate.db.rows import next_number
from cocreate.documents.actions import documents_in
from cocreate.documents.files.uploads import Upload
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce
from cocreate.text.plain import clean_text, describe_errors
from cocreate.web.api_input import parse_json
from memory.actions import (
    ACTIVE,
    Action,
    audience_of,
    clean_content,
    memories_in,
    secret_refusal,
    with_sources,
)
from memory.list_parser import ParsedList, parse_list
from memory.models import MAX_LENGTH, MemoryChange, MemoryItem
from memory.other_products import claudes_memories, without_dates
from memory.project_settings import CHANGED
from memory.secret_check import secrets_among
from memory.secret_formats import holds_secret
from modes.actions import modes_of

MOST = 2000
# Each is a row to write while others wait.
MOST_LINKS = 5 * MOST
LONGEST_QUOTE = 10_000
# Markdown viewers hide it, and it carries what the sentence does not say.
DETAILS = re.compile(r" <!-- (\{[^>]*\}) -->$")
JSON_START = re.compile(r'\s*+(\{\s*+"|\[\s*+["{])')
TABLE_RULE = re.compile(r"(?m)^[ |:]*+-++[ :]*+\|[-|: ]*+$")


class Imported(Schema):
    added: int
    dropped_title: str = Field(description="The file's title, if memories were imported without it.")


class Entry(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    content: str
    pinned: bool = False
    is_view: bool = False
    binds_only: bool = False
    related_blocks: list[str] = []
    source_mode: str | None = None
    quote: str = ""
    # In a list that was saved from the API.
    status: str = Field(ACTIVE, exclude=True)


def _entry(memory: MemoryItem, user: User) -> Entry:
    return Entry(
        content=memory.content,
        pinned=memory.pinned,
        is_view=memory.is_view,
        binds_only=memory.binds_only,
        related_blocks=[document.name for document in memory.related_blocks.all()],
        source_mode=memory.source_mode.name if memory.source_mode else None,
        quote=memory.quote if memory.owner_id == user.pk else "",
    )


def _active(user: User, project: Project | None) -> QuerySet[MemoryItem]:
    return memories_in(user, project).filter(Q(private=False) | Q(owner=user), status=ACTIVE)


def _title() -> str:
    return f"# {_('Memory')}"


def export_memories(*, user: User, project: Project | None, format: str) -> str:
    entries = [_entry(memory, user) for memory in with_sources(_active(user, project))]
    if format == "json":
        return json.dumps({"memories": [each.model_dump() for each in entries]}, ensure_ascii=False, indent=2)
    lines = [_title(), ""]
    for entry in entries:
        details = entry.model_dump(exclude={"content", "quote", "source_mode"}, exclude_defaults=True)
        comment = json.dumps(details, ensure_ascii=False).replace(">", "\\u003e")
        needed = details or DETAILS.search(entry.content)
        lines.append(f"- {entry.content} <!-- {comment} -->" if needed else f"- {entry.content}")
    return "\n".join(lines) + "\n"


def _from_json(text: str) -> list[Entry]:
    data = parse_json(text)
    if (statements := claudes_memories(data)) is not None:
        return [Entry(content=each) for each in statements]
    items = data.get("memories", data.get("items")) if isinstance(data, dict) else data
    if isinstance(items, list):
        items = [{"content": item} if isinstance(item, str) else item for item in items]
    return TypeAdapter(list[Entry]).validate_python(items)


def _is_own_title(line: str) -> bool:
    """Whether an export begins so, in any of the interface's languages."""
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            if line == _title():
                return True
    return False


def _listing(text: str) -> ParsedList:
    text = clean_text(text, what=_("The file"), limit=2 * MAX_LENGTH * MOST)
    if text.count("\n") > 10 * MOST:
        raise ValueError(_("It has more than %(most)d lines.") % {"most": 10 * MOST})
    first, _break, rest = text.lstrip().partition("\n")
    if _is_own_title(first.rstrip()):
        text, lines = rest, [line.rstrip() for line in rest.split("\n") if line.strip()]
        # An exported memory comes back as it was, even one that looks like a lead-in or a checkbox.
        if all(line.startswith("- ") for line in lines):
            return ParsedList([line[2:] for line in lines], "")
    if TABLE_RULE.search(text):
        raise ValueError(_("It has a table. Put each memory on a line of its own."))
    return parse_list(without_dates(text))


def _from_line(line: str) -> Entry:
    details = DETAILS.search(line)
    fields = parse_json(details[1]) if details else {}
    return Entry.model_validate({**fields, "content": line[: details.start()] if details else line})


def _entries_in(upload: Upload) -> tuple[list[Entry], str]:
    """With the title that was left out, if any."""
    extension = upload.name.rpartition(".")[2].lower()
    if extension not in ("json", "md", "markdown", "txt"):
        raise upload.refusal(_("“%(name)s” is not a Markdown, text or JSON file."))
    try:
        if extension == "json":
            entries, title = _from_json(upload.text()), ""
        else:
            lines, title = _listing(upload.text())
            entries = [_from_line(clean_text(line, what=_("The memory"), limit=10_000)) for line in lines]
    except ValueError as error:
        message = _("“%(name)s” is not a list of memories: %(cause)s")
        raise Refusal(message % {"name": upload.name, "cause": _cause(error)}) from error
    entries = [entry for entry in entries if entry.content and entry.status == ACTIVE]
    if not 0 < len(entries) <= MOST:
        message = _("“%(name)s” holds %(count)d memories. It must hold from 1 to %(most)d.")
        raise Refusal(message % {"name": upload.name, "count": len(entries), "most": MOST})
    return entries, title


def pasted_statements(text: str) -> list[str]:
    """From the text of any file that could be imported."""
    text = clean_text(text.removeprefix("\ufeff"), what=_("The list"), limit=2 * MAX_LENGTH * MOST)
    try:
        entries = _from_json(text) if JSON_START.match(text) else map(_from_line, _listing(text).statements)
        return [each.content for each in entries if each.status == ACTIVE]
    except ValueError as error:
        raise Refusal(_("That is not a list of memories: %(cause)s") % {"cause": _cause(error)}) from error


def _cause(error: ValueError) -> object:
    return describe_errors(error.errors()[:3]) if isinstance(error, ValidationError) else error


def import_memories(*, user: User, project: Project | None, upload: Upload) -> Imported:
    """All or nothing. Everything is read and checked first, so that the database is held only to write."""
    entries, title = _entries_in(upload)
    modes = {mode.name: mode for mode in modes_of(user)}
    documents = {each.name: each for each in documents_in(project).only("name", "project")} if project else {}
    secrets = secrets_among([" ".join(entry.content.split()) for entry in entries], user=user)
    rows = []
    for number, entry in enumerate(entries, 1):
        try:
            if " ".join(entry.content.split()) in secrets:
                raise secret_refusal()
            memory, linked = _unsaved(entry, documents)
        except Refusal as refusal:
            message = _("Nothing was imported. Memory %(number)d of “%(name)s”: %(cause)s")
            raise Refusal(message % {"number": number, "name": upload.name, "cause": refusal}) from refusal
        memory.owner, memory.project, memory.source_mode = user, project, modes.get(entry.source_mode or "")
        rows.append((memory, linked))
    if sum(len(linked) for _memory, linked in rows) > MOST_LINKS:
        message = _("“%(name)s” names documents more than %(most)d times. Bring it in several parts.")
        raise Refusal(message % {"name": upload.name, "most": MOST_LINKS})
    return Imported(added=_store(rows, user=user, project=project), dropped_title=title)


def _unsaved(entry: Entry, documents: dict[str, Document]) -> tuple[MemoryItem, set[UUID]]:
    """With the ids of the documents that it concerns."""
    linked = [documents[name] for name in entry.related_blocks if name in documents]
    # Without its document here, a decision would otherwise come to bind them all.
    lost = entry.related_blocks if entry.binds_only and not linked and not entry.is_view else []
    memory = MemoryItem(
        content=clean_content(f"{', '.join(lost)}: {entry.content}" if lost else entry.content),
        pinned=entry.pinned,
        is_view=entry.is_view,
        private=entry.is_view,
        binds_only=entry.binds_only and bool(linked),
        quote=clean_text(entry.quote, what=_("The quote"), limit=LONGEST_QUOTE),
    )
    if holds_secret(memory.quote):
        memory.quote = ""
    if not memory.binds_only:
        linked += named_in(memory.content, documents.values())
    return memory, {document.pk for document in linked}


def _store(rows: list[tuple[MemoryItem, set[UUID]]], *, user: User, project: Project | None) -> int:
    """What `remember` does for one memory, in three statements and with one event. Gives how many were new."""
    memories = [memory for memory, _linked in rows]
    for sequence, memory in enumerate(memories, next_number(MemoryItem.objects.all(), "sequence")):
        memory.sequence = sequence
    changes = [
        MemoryChange(memory_id=each.pk, action=Action.ADDED, **each.as_it_stands()) for each in memories
    ]
    link = MemoryItem.related_blocks.through
    links = [link(memoryitem_id=memory.pk, document_id=pk) for memory, linked in rows for pk in linked]
    inserts = [
        (Insert(MemoryItem, memories), "pk"),
        (Insert(MemoryChange, changes), "memory_id"),
        (Insert(link, links), "memoryitem_id"),
    ]
    with transaction.atomic():
        if project:
            lock_project(project.pk)
            require_role(user, project.pk, EDITOR)
        else:
            User.objects.select_for_update(no_key=True).get(pk=user.pk)
        new = _not_yet_held(rows, _active(user, project))
        for insert, key in inserts:
            insert.run(only=[getattr(row, key) in new for row in insert.rows])
        if new:
            announce(audience_of(memories[0]), CHANGED)
    return len(new)


def _not_yet_held(rows: list[tuple[MemoryItem, set[UUID]]], active: QuerySet[MemoryItem]) -> set[UUID]:
    """The ids of all but those whose very words hold already, everywhere or for the same documents."""
    everywhere = set(active.filter(binds_only=False).values_list("content", flat=True))
    confined: defaultdict[str, set[UUID]] = defaultdict(set)
    for content, document_id in active.filter(binds_only=True).values_list("content", "related_blocks"):
        confined[content].add(document_id)
    new = set()
    for memory, linked in rows:
        if memory.content in everywhere or (memory.binds_only and linked <= confined[memory.content]):
            continue
        new.add(memory.pk)
        if memory.binds_only:
            confined[memory.content] |= linked
        else:
            everywhere.add(memory.content)
    return new
