from contextlib import suppress
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import Field

from agents.review.judges import Judge, judges_of, persona_as_judge
from agents.review.panel import review
from agents.review.reports import as_text
from agents.small_model import review as guided
from agents.tools.base import InstantTool, Result, SlowTool, describe_change, find_by_name, page_size
from agents.tools.documents import document_named
from agents.turns.context import Turn
from cocreate.conversations.actions import current_conversation, update_conversation
from cocreate.db.rows import Record
from cocreate.db.threads import in_db
from cocreate.errors import NotFound
from cocreate.llm.tokens import head
from cocreate.projects.actions import delete_persona, save_persona
from cocreate.projects.models import Persona
from modes.actions import find_mode
from modes.presets import READER_MODE


class ManagePersona(InstantTool):
    """Save, read or delete a reader persona, or choose it for the reader mode."""

    id = "manage_persona"
    action: Literal["save", "read", "choose", "delete"]
    name: str
    background: str = ""
    needs: str = ""
    objections: str = ""

    def _persona(self, turn: Turn) -> Persona:
        return find_by_name(
            self.name, turn.project.personas.all(), missing=_("There is no persona named “%(name)s”.")
        )

    @property
    def _traits(self) -> dict[str, str]:
        return self.model_dump(exclude={"action", "name"}, exclude_defaults=True)

    @property
    def is_irreversible(self) -> bool:
        return self.action == "delete"

    def to_confirm(self, turn: Turn) -> str:
        if self.action == "delete":
            return _("Delete the persona “%(name)s”") % {"name": self._persona(turn)}
        with suppress(NotFound):
            if self.action == "save" and (persona := self._persona(turn)).pk not in turn.made:
                return describe_change(persona.name, self._traits)
        return ""

    def subjects(self, turn: Turn) -> list[Record]:
        return [self._persona(turn)]

    def run(self, turn: Turn) -> Result:
        try:
            persona = self._persona(turn)
        except NotFound:
            if self.action != "save":
                raise
            persona = Persona(project=turn.project)
            turn.made.add(persona.pk)
        match self.action:
            case "save":
                save_persona(persona, name=persona.name or self.name, **self._traits)
                card = _("Saved the persona “%(name)s”")
            case "choose":
                reading = current_conversation(
                    user=turn.user, project=turn.project, mode=find_mode(turn.user, READER_MODE)
                )
                update_conversation(reading, persona=persona)
                card = _("The reader now plays “%(name)s”")
            case "delete":
                delete_persona(persona)
                card = _("Deleted the persona “%(name)s”")
            case "read":
                card = _("Read the persona “%(name)s”")
        return Result(
            f"Done: {self.action}.\n{head(persona.portrait, page_size(turn))}", card % {"name": persona.name}
        )


class RunEvaluation(SlowTool):
    """Have the review panel score a document."""

    id = "run_evaluation"
    on_a_document = True
    name: str
    panel: list[str] = Field([], description="Names of judges and personas. By default, all judges")

    def _panel(self, turn: Turn) -> list[Judge]:
        judges = judges_of(turn.project)
        everyone = [*judges, *map(persona_as_judge, turn.project.personas.all())]
        by_key = {judge.key: judge for judge in everyone}
        missing = _("There is no judge or persona named “%(name)s”.")
        chosen = [
            by_key.get(name.lower()) or find_by_name(name, everyone, missing=missing) for name in self.panel
        ]
        return list(dict.fromkeys(chosen)) or judges

    async def run(self, turn: Turn) -> Result:
        document = await in_db(document_named, turn, self.name)
        report = await review(turn, document, await in_db(self._panel, turn))
        card = _("Reviewed “%(name)s”: %(score)s out of 10") % {"name": document.name, "score": report.score}
        describe = guided.as_text if turn.model.capabilities.needs_guidance else as_text
        return Result(
            await in_db(describe, report, page_size(turn)),
            card,
            document,
            more={"report_id": str(report.pk)},
        )
