"""How the model's two slots are shared out, and what each request should ask for."""

from typing import Any

CONTEXT_WINDOW = 8192
# Each slot keeps its own prompt cache, so background work never costs a conversation its prefix.
REPLY_SLOT = 0
BACKGROUND_SLOT = 1
SLOTS = 2
# For a short question that a reply waits for, which must not cost the reply its cached prefix.
ASIDE = {"temperature": 0, "id_slot": BACKGROUND_SLOT}


def request_options(*, background: bool) -> dict[str, Any]:
    """Extra members for the JSON body of a chat completion."""
    return {
        "id_slot": BACKGROUND_SLOT if background else REPLY_SLOT,
        # For other models' templates: ours never thinks.
        "chat_template_kwargs": {"enable_thinking": False},
        "return_progress": True,
    }


def agent_options(*, go_ahead: str = "") -> dict[str, Any]:
    """For a request with tools. Our template has the model say `go_ahead` between context and message."""
    return {
        # The token that opens a call is barely trained, and nonsense tokens near it get up to half its odds.
        "min_p": 0.15 if go_ahead else 0.6,
        "chat_template_kwargs": {"enable_thinking": False, "go_ahead": go_ahead},
    }
