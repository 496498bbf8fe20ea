"""The built-in actions: their keys in the graph's state, and what the writer calls them."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cocreate.documents.models import LANGUAGES

TONGUES = {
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
TEXT_KEYS = ("language", "artifactLength", "readingLevel", "regenerateWithEmojis")
CODE_KEYS = ("addComments", "addLogs", "fixBugs", "portLanguage")


def chosen(keys: tuple[str, ...], inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: inputs[key] for key in keys if inputs.get(key)}


def target_of(key: str, value: str) -> str:
    """The name of the language that a translation or port is into."""
    return str((LANGUAGES if key == "portLanguage" else TONGUES).get(value, value))


def label(actions: Mapping[str, Any]) -> str:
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
