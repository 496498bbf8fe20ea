"""What the writer calls the built-in actions, and the message that stands for a turn that a button starts."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cocreate.conversations.models import Conversation
from cocreate.conversations.requests import (
    CODE_ACTIONS,
    TEXT_ACTIONS,
    BuiltInAction,
    ContinueDraft,
    CustomAction,
    EditPassage,
    Review,
    SuggestEdits,
    TurnRequest,
    Update,
    Write,
    WriteAll,
)
from cocreate.db.rows import find
from cocreate.documents.models import LANGUAGES, Document
from cocreate.documents.planning.briefs import unwritten
from cocreate.errors import Refusal
from cocreate.projects.phases import phases_in
from cocreate.token_limits import require_whole_account

TRANSLATION_LANGUAGES = {
    "english": _("English"),
    "mandarin": _("Chinese"),
    "spanish": _("Spanish"),
    "french": _("French"),
    "hindi": _("Hindi"),
}
LENGTHS = {
    "shortest": _("Much shorter"),
    "short": _("Shorter"),
    "long": _("Longer"),
    "longest": _("Much longer"),
}
LEVELS = {
    "child": _("Child"),
    "teenager": _("Teenager"),
    "college": _("College"),
    "phd": _("PhD"),
    "pirate": _("Pirate"),
}
SWITCHES = {
    "regenerateWithEmojis": _("Add emojis"),
    "addComments": _("Add comments"),
    "addLogs": _("Add logs"),
    "fixBugs": _("Fix bugs"),
}


def chosen(keys: tuple[str, ...], inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: inputs[key] for key in keys if inputs.get(key)}


def target_of(key: str, value: str) -> str:
    """The name of the language that a translation or port is into."""
    return str((LANGUAGES if key == "portLanguage" else TRANSLATION_LANGUAGES).get(value, value))


def action_label(actions: Mapping[str, Any]) -> str:
    def one(key: str, value: Any) -> str:
        match key:
            case "language":
                return gettext("Translate into %(language)s") % {"language": target_of(key, value)}
            case "portLanguage":
                return gettext("Port to %(language)s") % {"language": target_of(key, value)}
            case "artifactLength":
                return str(LENGTHS[value])
            case "readingLevel":
                return gettext("Reading level: %(level)s") % {"level": LEVELS[value]}
        return str(SWITCHES[key])

    return "; ".join(one(key, value) for key, value in actions.items())


def label_of(request: TurnRequest, conversation: Conversation, document: Document | None) -> str:
    """The line that comes before any words that the writer typed."""
    names = {"name": document.name if document else ""}
    match request:
        case WriteAll():
            phase = find(phases_in(conversation.project), pk=request.write_all)
            if not unwritten(phase):
                raise Refusal(gettext("The phase “%(name)s” has no empty documents.") % {"name": phase.name})
            return gettext("Write the empty documents of “%(name)s”.") % {"name": phase.name}
        case Review():
            return gettext("Have the panel review “%(name)s”.") % names
        case Update():
            return (
                gettext(
                    "Bring “%(name)s” into line with its brief and with what it builds on. Keep what still holds."
                )
                % names
            )
        case BuiltInAction():
            return action_label(chosen(TEXT_ACTIONS, dict(request)) or chosen(CODE_ACTIONS, dict(request)))
        case CustomAction():
            require_whole_account()
            return find(conversation.user.quick_actions.all(), pk=request.customQuickActionId).title
    return ""


def default_message(request: TurnRequest, document: Document | None) -> str:
    """For a turn with neither a label nor words of the writer's."""
    names = {"name": document.name if document else ""}
    match request:
        case ContinueDraft():
            return gettext("Continue the draft of “%(name)s”.") % names
        case SuggestEdits():
            return gettext("Mark your fixes in the document as suggested edits, without applying them.")
        case EditPassage():
            return (
                gettext("Improve this passage.")
                if request.selection.passage
                else gettext("Continue from here.")
            )
        case Write() if document and document.is_empty:
            return gettext("Write “%(name)s”.") % names
        case Write():
            return gettext("Rewrite “%(name)s” so that it reads better.") % names
    return ""
