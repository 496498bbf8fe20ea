from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from agents.research.source_list import cites_anew, with_sources_listed
from agents.tools.base import InstantTool, Result, WritingTool, find_by_name, with_new_version
from agents.turns.context import Turn
from cocreate.conversations.runs import typed_in
from cocreate.db.rows import Record
from cocreate.documents.actions import create_document, documents_in
from cocreate.documents.feedback.suggestions import Edit, apply_edits, suggest
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from cocreate.errors import NotFound, Refusal

SUGGESTING = "The writer has Suggesting on, so every change becomes a suggestion."


def document_named(turn: Turn, name: str) -> Document:
    documents = documents_in(turn.project).only("name", "project")
    return Document.objects.get(
        pk=find_by_name(name, documents, missing=_("There is no document named “%(name)s”.")).pk
    )


def is_in_focus(turn: Turn, document: Document) -> bool:
    """Whether the writer has it open or has just named it, or this turn has made it."""
    typed = "\n".join(typed_in(turn.run.message.runs.all()))
    mentioned = named_in(typed, documents_in(turn.project).only("name", "project"))
    return document.pk == turn.request.document_id or document in mentioned or document.pk in turn.made


def left_suggestions(document: Document, count: int) -> Result:
    card = ngettext(
        "Left %(count)d suggestion on “%(name)s”", "Left %(count)d suggestions on “%(name)s”", count
    )
    told = f'Not applied yet: suggested on "{document.name}", for the writer to accept or reject on the page.'
    return Result(told, card % {"count": count, "name": document.name}, document)


class GenerateFieldContent(WritingTool):
    """Write a new or empty document on the canvas."""

    id = "generate_field_content"
    name: str = Field(description="A short title")
    instruction: str = Field(description="What to write, not the text itself")
    kind: Document.Kind = Document.Kind.MARKDOWN
    language: str = Field("", description="Programming language, for code only")

    @classmethod
    def node_for(cls, arguments: dict[str, Any]) -> str:
        return "generateArtifact"

    def to_confirm(self, turn: Turn) -> str:
        try:
            document = document_named(turn, self.name)
        except NotFound:
            return ""
        if is_in_focus(turn, document) or not document.is_empty:
            return ""
        return _("Write “%(name)s”: %(instruction)s") % {
            "name": document.name,
            "instruction": self.instruction,
        }

    def subjects(self, turn: Turn) -> list[Record]:
        return [document_named(turn, self.name)]

    def target(self, turn: Turn) -> Document:
        try:
            document = document_named(turn, self.name)
        except NotFound:
            document = create_document(
                project=turn.project,
                author=turn.author,
                name=self.name,
                kind=self.kind,
                language=self.language,
            )
            turn.made.add(document.pk)
        if not document.is_empty:
            raise Refusal(
                _("“%(name)s” already has text. Use modify_field to rewrite it, or choose a new name.")
                % {"name": document.name}
            )
        return document


class ModifyField(WritingTool):
    """Rewrite an existing document as instructed."""

    id = "modify_field"
    name: str
    instruction: str = Field(description="What to change")

    @classmethod
    def node_for(cls, arguments: dict[str, Any]) -> str:
        return "rewriteArtifact"

    def to_confirm(self, turn: Turn) -> str:
        if is_in_focus(turn, document := self.target(turn)):
            return ""
        return _("Rewrite “%(name)s”: %(instruction)s") % {
            "name": document.name,
            "instruction": self.instruction,
        }

    def subjects(self, turn: Turn) -> list[Record]:
        return [document_named(turn, self.name)]

    def target(self, turn: Turn) -> Document:
        return document_named(turn, self.name)


class Replacement(BaseModel):
    find: str = Field(min_length=1, description="Exact text that occurs once")
    replace: str
    reason: str = ""
    # Which of several places is meant. Suggest edits works it out, since a model cannot count characters.
    start: SkipJsonSchema[int | None] = Field(None, ge=0)

    def edit_of(self, text: str) -> Edit:
        is_there = self.start is not None and text.startswith(self.find, self.start)
        return Edit(self.find, self.replace, self.reason, self.start if is_there else None)


class EditField(InstantTool):
    """Replace a few words or sentences in a document."""

    id = "edit_field"
    on_a_document = True
    name: str
    edits: list[Replacement] = Field(min_length=1)
    apply: bool = Field(
        False, description="true if the writer asked for this change; false to only suggest it"
    )

    def to_confirm(self, turn: Turn) -> str:
        if not self.apply or is_in_focus(turn, document := document_named(turn, self.name)):
            return ""
        changes = "; ".join(f"“{edit.find}” → “{edit.replace}”" for edit in self.edits)
        return _("Change “%(name)s”: %(changes)s") % {"name": document.name, "changes": changes}

    def subjects(self, turn: Turn) -> list[Record]:
        return [document_named(turn, self.name)]

    def run(self, turn: Turn) -> Result:
        document = document_named(turn, self.name)
        edits = [each.edit_of(document.text) for each in self.edits]
        names = {"name": document.name}
        if not self.apply or turn.request.as_suggestions:
            result = left_suggestions(
                document, len(suggest(document=document, edits=edits, author=turn.author))
            )
            return replace(result, for_model=f"{SUGGESTING} {result.for_model}") if self.apply else result
        reason = " · ".join(edit.reason for edit in edits if edit.reason) or turn.run.message.content
        before = document.text
        listed = partial(
            with_sources_listed,
            turn.project,
            before=before,
            read=(),
            heading=_("Sources"),
            is_whole=False,
        )
        document = apply_edits(
            document=document,
            edits=edits,
            author=turn.author,
            reason=reason,
            then=None if document.is_code else listed,
        )
        more = {"outside": True} if cites_anew(turn.project, document.text, before=before) else {}
        return with_new_version(
            Result(f'Edited "{document.name}".', _("Edited “%(name)s”") % names, document, more=more), turn
        )
