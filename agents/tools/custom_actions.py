from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from agents.tools.base import InstantTool, Result, WritingTool, find_by_name, page_size
from agents.tools.documents import document_named, is_in_focus
from agents.turns.context import Turn
from cocreate.db.rows import Record
from cocreate.documents.models import Document
from cocreate.errors import Conflict
from cocreate.llm.tokens import head
from cocreate.token_limits import require_whole_account
from modes.actions import save_quick_action
from modes.models import QuickAction


class ManageSkill(InstantTool, WritingTool):
    """List the writer's one-click actions, save what you just did as one, or apply one to a document."""

    id = "manage_skill"
    action: Literal["list", "save", "apply"]
    title: str = ""
    prompt: str = Field("", description="To save: an instruction that fits any text")
    name: str = Field("", description="To apply: the document")

    @classmethod
    def node_for(cls, arguments: dict[str, Any]) -> str:
        return "customAction" if arguments.get("action") == "apply" else "tools"

    def saved_action(self, turn: Turn) -> QuickAction:
        require_whole_account()
        return find_by_name(
            self.title, turn.user.quick_actions.all(), missing=_("There is no action named “%(name)s”.")
        )

    def target(self, turn: Turn) -> Document:
        return document_named(turn, self.name)

    def to_confirm(self, turn: Turn) -> str:
        require_whole_account()
        if self.action == "save":
            return _("Save the action “%(title)s”: %(prompt)s") % {"title": self.title, "prompt": self.prompt}
        if self.action == "list" or is_in_focus(turn, document := self.target(turn)):
            return ""
        return _("Rewrite “%(name)s”: %(instruction)s") % {
            "name": document.name,
            "instruction": self.saved_action(turn),
        }

    def subjects(self, turn: Turn) -> list[Record]:
        return [self.saved_action(turn), self.target(turn)] if self.action == "apply" else []

    def run(self, turn: Turn) -> Result:
        require_whole_account()
        actions = turn.user.quick_actions.all()
        if self.action == "list":
            lines = "\n".join(f"- {each.title}: {head(each.prompt, 60)}" for each in actions)
            return Result(head(lines, page_size(turn)) or "There are none yet.", _("Listed your actions"))
        # An action has no versions to go back to.
        if self.title.strip().casefold() in {each.title.casefold() for each in actions}:
            raise Conflict(
                _("There is already an action named “%(name)s”. Choose another title.") % {"name": self.title}
            )
        action = save_quick_action(QuickAction(owner=turn.user), title=self.title, prompt=self.prompt)
        return Result(
            f'Saved. "{action.title}" is now under Actions.',
            _("Saved the action “%(name)s”") % {"name": action.title},
        )
