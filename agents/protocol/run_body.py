"""The body of a request for a run."""

from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agents.protocol.wire import Body, Config, Json, Metadata

# Each stream mode, and the name of its events.
MODES = {
    "values": "values",
    "updates": "updates",
    "messages-tuple": "messages",
    "events": "events",
    "custom": "custom",
}


class AtCheckpoint(Body):
    checkpoint_id: str | None = None
    checkpoint: Json = {}

    @property
    def at(self) -> str | None:
        return self.checkpoint_id or self.checkpoint.get("checkpoint_id")


class RunIn(AtCheckpoint):
    refused = (
        "command",
        "interrupt_before",
        "interrupt_after",
        "webhook",
        "feedback_keys",
        "stream_subgraphs",
    )

    assistant_id: str
    input: Json = {}
    config: Config = {}
    context: Config = {}
    metadata: Metadata = {}
    stream_mode: list[str] = ["values"]
    stream_resumable: bool = False
    multitask_strategy: Literal["enqueue", "reject", "interrupt", "rollback"] = "enqueue"
    after_seconds: float = Field(0, ge=0, le=30 * 24 * 3600)
    if_not_exists: Literal["reject", "create"] = "reject"
    on_disconnect: Literal["continue", "cancel"] = "continue"
    on_completion: Literal["delete", "keep"] = "delete"

    @field_validator("stream_mode", mode="before")
    @classmethod
    def _known_modes(cls, given: Any) -> Any:
        modes = given if isinstance(given, list) else [given]
        if unknown := [str(mode) for mode in modes if str(mode) not in MODES]:
            raise ValueError(
                _("The stream mode “%(name)s” is not supported. The modes are: %(modes)s.")
                % {"name": unknown[0], "modes": ", ".join(MODES)}
            )
        return modes

    @property
    def configurable(self) -> Json:
        return {**self.config.get("configurable", {}), **self.context}

    @property
    def at(self) -> str | None:
        return super().at or self.configurable.get("checkpoint_id")
