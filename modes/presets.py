"""The five built-in modes."""

import hashlib
import json
from typing import Any

from django.utils.translation import gettext_noop

from cocreate.text.prompts import prompt
from modes.models import AgentMode

DEFAULT_MODE = "assistant"
READER_MODE = "reader"
PRESETS = {
    "assistant": (
        gettext_noop("Assistant"),
        "pen-line",
        gettext_noop("Gets it done, keeps the project consistent and proposes the next step."),
    ),
    "strategist": (
        gettext_noop("Strategist"),
        "compass",
        gettext_noop("Asks why, tests your assumptions and weighs the options."),
    ),
    "critic": (
        gettext_noop("Critic"),
        "scan-search",
        gettext_noop("Says bluntly where the text fails, why, and how to fix it."),
    ),
    "reader": (
        gettext_noop("Reader"),
        "book-open",
        gettext_noop("Reacts as one real member of your audience would."),
    ),
    "creative": (
        gettext_noop("Creative"),
        "lightbulb",
        gettext_noop("Opens new directions, takes risks, then helps you choose."),
    ),
}
PRESET_FIELDS = ("display_name", "icon", "description", "system_prompt", "sort_order")


def _digest(mode: AgentMode) -> str:
    return hashlib.sha256(json.dumps([getattr(mode, field) for field in PRESET_FIELDS]).encode()).hexdigest()


def reset_mode(mode: AgentMode) -> None:
    mode.display_name, mode.icon, mode.description = PRESETS[mode.name]
    mode.system_prompt = prompt(__file__, mode.name)
    mode.sort_order = 10 * (list(PRESETS).index(mode.name) + 1)
    mode.preset_digest = _digest(mode)
    mode.save()


def install_presets(**signal: Any) -> None:
    """Create the built-in modes, and update those that nobody has edited."""
    for name in PRESETS:
        mode, created = AgentMode.objects.get_or_create(name=name, is_system=True)
        if created or mode.preset_digest == _digest(mode):
            reset_mode(mode)
