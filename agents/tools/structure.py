from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import Field

from agents.tools.base import InstantTool, Result, describe_change, find_by_name, page_size, with_new_version
from agents.tools.documents import document_named, is_in_focus
from agents.turns.context import Turn
from cocreate.db.rows import Record
from cocreate.documents.actions import create_document, set_phase, update_document
from cocreate.documents.chapters.actions import are_written_out, previews_of, split_text
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import plan_document
from cocreate.documents.planning.outline_parser import sections_of
from cocreate.documents.planning.outlines import made_from, split_outline
from cocreate.errors import Refusal
from cocreate.llm.tokens import head
from cocreate.projects import phases
from cocreate.projects.models import Phase


def phase_named(turn: Turn, name: str) -> Phase:
    return find_by_name(
        name, phases.phases_in(turn.project), missing=_("There is no phase named “%(name)s”.")
    )


class ManageStructure(InstantTool):
    """Add, change or bin a document or phase, without writing it. "split" makes a document of each lesson or chapter in an outline or a long text."""

    id = "manage_structure"
    action: Literal["add", "change", "bin", "split"]
    what: Literal["document", "phase"] = "document"
    name: str
    new_name: str = ""
    phase: str = ""
    position: int = Field(0, ge=0, description="From 1")
    brief: str = ""
    builds_on: list[str] = []
    keep_text: bool | None = Field(None, description="For split: true if the chapters are already written")

    def _subject(self, turn: Turn) -> Document | Phase:
        is_phase = self.what == "phase" and self.action != "split"
        return phase_named(turn, self.name) if is_phase else document_named(turn, self.name)

    def to_confirm(self, turn: Turn) -> str:
        """A phase's guidance becomes an instruction in every later conversation."""
        if self.action == "add":
            wording = _("Add the phase “%(name)s”, with this guidance: %(guidance)s")
            return (
                wording % {"name": self.name, "guidance": self.brief}
                if self.what == "phase" and self.brief
                else ""
            )
        found = self._subject(turn)
        if self.action == "bin":
            return _("Move “%(name)s” to the bin") % {"name": found.name}
        if isinstance(found, Phase):
            is_free = not self.brief
        elif self.action == "split":
            is_free = all(is_in_focus(turn, each) for each in [found, *made_from(found)])
            return "" if is_free else _("Split “%(name)s” into documents") % {"name": found.name}
        else:
            is_free = is_in_focus(turn, found)
        changes = self.model_dump(exclude={"action", "what", "name"}, exclude_defaults=True)
        return "" if is_free else describe_change(found.name, changes)

    def subjects(self, turn: Turn) -> list[Record]:
        return [
            *([] if self.action == "add" else [self._subject(turn)]),
            *([phase_named(turn, self.phase)] if self.phase else []),
            *(document_named(turn, name) for name in self.builds_on),
        ]

    def run(self, turn: Turn) -> Result:
        if self.action == "split":
            return self._split(turn)
        if self.action == "change" and not self.model_fields_set - {"action", "what", "name"}:
            raise Refusal(_("Say what is to change: new_name, phase, position, brief or builds_on."))
        found = self._phase(turn) if self.what == "phase" else self._document(turn)
        cards = {
            "add": _("Added “%(name)s”"),
            "change": _("Changed “%(name)s”"),
            "bin": _("Moved “%(name)s” to the bin"),
        }
        shown = found if isinstance(found, Document) and not found.binned else None
        return Result(
            f'Done: {self.action} {self.what} "{found.name}".',
            cards[self.action] % {"name": found.name},
            shown,
        )

    @property
    def _index(self) -> int | None:
        return self.position - 1 if self.position else None

    def _phase(self, turn: Turn) -> Phase:
        if self.action == "add":
            return phases.add_phase(
                project=turn.project, name=self.name, guidance=self.brief, index=self._index
            )
        phase = phase_named(turn, self.name)
        if self.action == "bin":
            return phases.update_phase(phase=phase, binned=True)
        return phases.update_phase(
            phase=phase, name=self.new_name or None, guidance=self.brief or None, index=self._index
        )

    def _document(self, turn: Turn) -> Document:
        if self.action == "add":
            document = create_document(project=turn.project, author=turn.author, name=self.name)
            turn.made.add(document.pk)
        else:
            document = document_named(turn, self.name)
        if self.action == "bin":
            return update_document(document=document, binned=True)
        if self.phase:
            set_phase(document=document, phase=phase_named(turn, self.phase))
        sources = [document_named(turn, name) for name in self.builds_on] or None
        document = plan_document(document=document, brief=self.brief or None, builds_on=sources)
        return update_document(document=document, name=self.new_name or None, index=self._index)

    def _split(self, turn: Turn) -> Result:
        outline = document_named(turn, self.name)
        phase = phase_named(turn, self.phase) if self.phase else None
        keeps = are_written_out(previews_of(outline.text)) if self.keep_text is None else self.keep_text
        if keeps:
            made = split_text(document=outline, author=turn.author, phase=phase, tidy=True)
        else:
            made = split_outline(outline=outline, author=turn.author, phase=phase)
        card = ngettext(
            "Split “%(name)s” into %(count)d document", "Split “%(name)s” into %(count)d documents", len(made)
        )
        names = head(", ".join(each.name for each in made), page_size(turn) // 2)
        card %= {"name": outline.name, "count": len(made)}
        if keeps:
            source = (
                f'"{outline.name}" has become the first of them.'
                if outline in made
                else f'"{outline.name}" keeps only what stood before the first.'
            )
            told = f"The text is now in these {len(made)} documents: {names}. {source} The writer can press Undo."
            return with_new_version(Result(told, card, outline), turn)
        told = f"Each of these now has its brief: {names}. The writer can press Write all."
        if asides := [part.name for part in sections_of(outline.text) if part.is_aside]:
            told += f" Tell them that these sections got no document: {', '.join(asides)}."
        return Result(told, card)


class AdvanceToPhase(InstantTool):
    """Move the project to the next phase, or to a named one."""

    id = "advance_to_phase"
    name: str = ""

    def run(self, turn: Turn) -> Result:
        turn.project.refresh_from_db(fields=["current_phase"])
        left = turn.project.current_phase_id
        phase = phases.advance(project=turn.project, to=phase_named(turn, self.name) if self.name else None)
        return Result(
            f'The current phase is now "{phase.name}".',
            _("Moved on to the phase “%(name)s”") % {"name": phase.name},
            more={"left_phase_id": str(left), "phase_id": str(phase.pk)},
        )
