"""The writer's message for a turn that a button starts. Work that makes no sense is refused here."""

from django.utils.translation import gettext as _

from agents import actions
from agents.chat_input import ChatIn
from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import unwritten
from cocreate.errors import Refusal
from cocreate.projects.models import Project
from cocreate.projects.phases import phases_in


def write_all_label(project: Project, body: ChatIn) -> str:
    phase = find(phases_in(project), pk=body.write_all)
    if not unwritten(phase):
        raise Refusal(_("The phase “%(name)s” has no empty documents.") % {"name": phase.name})
    return _("Write the empty documents of “%(name)s”.") % {"name": phase.name}


def action_label(user: User, body: ChatIn, document: Document) -> str:
    names = {"name": document.name}
    if body.review is not None:
        if document.is_empty:
            raise Refusal(_("“%(name)s” has no text to review yet.") % names)
        return _("Have the panel review “%(name)s”.") % names
    if body.update:
        return (
            _("Bring “%(name)s” into line with its brief and with what it builds on. Keep what still holds.")
            % names
        )
    on_text, on_code = (
        actions.chosen(actions.TEXT_KEYS, dict(body)),
        actions.chosen(actions.CODE_KEYS, dict(body)),
    )
    if on_text or on_code:
        selected = (
            document.text[body.selection.start : body.selection.end] if body.selection else document.text
        )
        if not selected.strip():
            raise Refusal(_("There is no text to work on."))
        if not on_text and not document.is_code and not body.selection:
            raise Refusal(_("That action is for code, and “%(name)s” is prose.") % {"name": document.name})
        return actions.label(on_text or on_code)
    return (
        find(user.quick_actions.all(), pk=body.customQuickActionId).title if body.customQuickActionId else ""
    )


def button_label(body: ChatIn, document: Document) -> str:
    if body.draft_id:
        return _("Continue the draft of “%(name)s”.") % {"name": document.name}
    if body.suggest:
        return _("Mark your fixes in the document as suggested edits, without applying them.")
    if body.selection:
        return (
            _("Continue from here.")
            if body.selection.start == body.selection.end
            else _("Improve this passage.")
        )
    if not body.next:
        return ""
    label = _("Write “%(name)s”.") if document.is_empty else _("Rewrite “%(name)s” so that it reads better.")
    return label % {"name": document.name}
