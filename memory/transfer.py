"""Memories as Markdown and JSON files."""

import json
import re

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cocreate.accounts.models import User
from cocreate.documents.actions import documents_in
from cocreate.documents.files.uploads import Upload
from cocreate.errors import Refusal
from cocreate.json_input import parse_json
from cocreate.projects.models import Project
from cocreate.text import clean_text, describe_errors
from memory.actions import ACTIVE, memories_in, remember, with_sources
from memory.listings import statements_in
from memory.models import MemoryItem
from memory.secrets import holds_secret
from modes.actions import modes_of

MOST = 2000
# Markdown viewers hide it, and it carries what the sentence does not say.
DETAILS = re.compile(r" <!-- (\{.*\}) -->$")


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


def export_memories(*, user: User, project: Project | None, format: str) -> str:
    entries = [
        _entry(memory, user) for memory in with_sources(memories_in(user, project).filter(status=ACTIVE))
    ]
    if format == "json":
        return json.dumps({"memories": [each.model_dump() for each in entries]}, ensure_ascii=False, indent=2)
    lines = [f"# {_('Memory')}", ""]
    for entry in entries:
        details = entry.model_dump(exclude={"content", "quote", "source_mode"}, exclude_defaults=True)
        comment = json.dumps(details, ensure_ascii=False).replace(">", "\\u003e")
        lines.append(f"- {entry.content} <!-- {comment} -->" if details else f"- {entry.content}")
    return "\n".join(lines) + "\n"


def _from_json(text: str) -> list[Entry]:
    data = parse_json(text)
    items = data.get("memories", data.get("items")) if isinstance(data, dict) else data
    if isinstance(items, list):
        items = [{"content": item} if isinstance(item, str) else item for item in items]
    return TypeAdapter(list[Entry]).validate_python(items)


def _from_markdown(text: str) -> list[Entry]:
    text = clean_text(text, what=_("The file"), limit=1000 * MOST)
    if text.count("\n") > 10 * MOST:
        raise ValueError(_("It has more than %(most)d lines.") % {"most": 10 * MOST})
    if re.search(r"(?m)^\s*\|?\s*:?-{3,}:?\s*\|", text):
        raise ValueError(_("It has a table. Put each memory on a line of its own."))
    entries = []
    for item in statements_in(text):
        details = DETAILS.search(clean_text(item, what=_("The memory"), limit=10_000))
        fields = parse_json(details[1]) if details else {}
        entries.append(Entry.model_validate({**fields, "content": DETAILS.sub("", item)}))
    return entries


def _entries_in(upload: Upload) -> list[Entry]:
    extension = upload.name.rpartition(".")[2].lower()
    if extension not in ("json", "md", "markdown", "txt"):
        raise upload.refusal(_("“%(name)s” is not a Markdown, text or JSON file."))
    try:
        entries = (_from_json if extension == "json" else _from_markdown)(upload.text())
    except ValueError as error:
        cause = describe_errors(error.errors()[:3]) if isinstance(error, ValidationError) else error
        message = _("“%(name)s” is not a list of memories: %(cause)s")
        raise Refusal(message % {"name": upload.name, "cause": cause}) from error
    entries = [entry for entry in entries if entry.content and entry.status == ACTIVE]
    if not 0 < len(entries) <= MOST:
        message = _("“%(name)s” holds %(count)d memories. It must hold from 1 to %(most)d.")
        raise Refusal(message % {"name": upload.name, "count": len(entries), "most": MOST})
    return entries


@transaction.atomic
def import_memories(*, user: User, project: Project | None, upload: Upload) -> int:
    """All or nothing. Gives how many were new."""
    before = memories_in(user, project).count()
    modes = {mode.name: mode for mode in modes_of(user)}
    documents = {each.name: each for each in documents_in(project).only("name", "project")} if project else {}
    for number, entry in enumerate(_entries_in(upload), 1):
        linked = [documents[name] for name in entry.related_blocks if name in documents]
        # Without its document here, a decision would otherwise come to bind them all.
        lost = entry.related_blocks if entry.binds_only and not linked and not entry.is_view else []
        try:
            memory = remember(
                user=user,
                project=project,
                content=f"{', '.join(lost)}: {entry.content}" if lost else entry.content,
                pinned=entry.pinned,
                is_view=entry.is_view,
                only_for=linked if entry.binds_only else [],
                source_mode=modes.get(entry.source_mode or ""),
                quote=""
                if holds_secret(entry.quote)
                else clean_text(entry.quote, what=_("The quote"), limit=5000),
            )
        except Refusal as refusal:
            message = _("Nothing was imported. Memory %(number)d of “%(name)s”: %(cause)s")
            raise Refusal(message % {"number": number, "name": upload.name, "cause": refusal}) from refusal
        memory.related_blocks.add(*linked)
    return memories_in(user, project).count() - before
