"""What a model can do. Callers read a field of this, and never ask who the provider is."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cocreate.llm.choice import Model


@dataclass(frozen=True)
class Capabilities:
    # In tokens.
    window: int
    output_limit: int
    images: bool = False
    tools: bool = True
    json_schema: bool = True
    temperature: bool = True
    # It has been seen to spend a small cap on reasoning.
    reasoning: bool = False
    calls_at_once: int = 8
    # A small model gets the aids in the `small_model` folders.
    needs_guidance: bool = False


_learned: dict["Model", dict[str, Any]] = {}


def learn(model: "Model", **fields: bool) -> None:
    """Keep what a call has shown of the model, for as long as this process runs."""
    _learned[model.identity] = _learned.get(model.identity, {}) | fields


def capabilities_now(model: "Model") -> Capabilities:
    """With what was learned since the model was chosen, as in an earlier call of the same turn."""
    return replace(model.capabilities, **_learned.get(model.identity, {}))


def refuses_as_such(feature: str, complaint: str) -> bool:
    """Whether a server says that it lacks the feature, and not that one value or one schema is wrong."""
    lacks = r"(not|n't) support|unsupported|unrecognized|unknown (field|parameter|variant)"
    is_lacking = (
        r"(not|n't) (currently |yet )?(support|available|enabled|permitted)|unsupported|unavailable|deprecated"
        r"|only \S+ is allowed"
    )
    # A full stop or a colon after the feature's name leads on to a part of it, such as one keyword of a schema.
    pattern = (
        rf"({lacks})[^.]{{0,40}}({feature})|({feature})([^.:]{{0,30}}|: |: extra inputs are )({is_lacking})"
    )
    return bool(re.search(pattern, complaint, re.IGNORECASE)) and "invalid schema" not in complaint.lower()
