"""The body of a turn, for the REST route and the socket alike."""

from functools import cache
from typing import Any, Literal, Self
from uuid import UUID
from zoneinfo import available_timezones

from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from cocreate.conversations.requests import CODE_ACTIONS, TEXT_ACTIONS
from cocreate.documents.actions import language_id
from cocreate.documents.models import LANGUAGES
from cocreate.errors import Refusal
from cocreate.text.plain import clean_text

_time_zones = cache(available_timezones)


class Selection(BaseModel):
    """In Unicode code points. An empty one is the cursor."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    revision: int | None = Field(None, description="If the document has moved on from it, the answer is 409.")


class Selected(BaseModel):
    """What the writer has selected, or with no `text`, where their cursor is."""

    text: str = Field("", max_length=200_000)
    before: str = Field("", max_length=2000)
    after: str = Field("", max_length=2000)


class ChatIn(BaseModel):
    model_config = ConfigDict(extra="allow")

    message: str = Field("", description="May be empty with `next`, an action or a cursor.")
    mode: str | None = Field(None, description="A mode's name. By default, the assistant.")
    conversation_id: UUID | None = Field(None, description="By default, the mode's current conversation.")
    request_id: str | None = Field(None, max_length=100, description="A repeated one rejoins the first run.")
    document_id: UUID | None = Field(None, description="The open document.")
    selection: Selection | None = Field(None, description="The range to edit, or to run the action on.")
    selected: Selected | None = Field(
        None, description="The part of the open document that the message may be about. It asks for no edit."
    )
    next: Literal["generateArtifact", "rewriteArtifact"] | None = Field(
        None, description="Write, or Rewrite."
    )
    draft_id: UUID | None = Field(None, description="An unfinished draft to continue.")
    suggest: bool = Field(False, description="Have fixes left on the open document as suggestions.")
    update: bool = Field(
        False, description="Rewrite the document to agree with its brief and what it builds on."
    )
    review: list[str] | None = Field(
        None,
        max_length=30,
        description="Have these judges and personas, by key, id or name, review the document. Empty means all judges.",
    )
    write_all: UUID | None = Field(
        None, description="A phase, whose empty documents the assistant is to write."
    )
    proposal_id: UUID | None = Field(None, description="An open proposal to confirm.")
    attachments: list[UUID] = Field(
        [], max_length=20, description="Attachments of the project or of the conversation, to show the model."
    )
    webSearchEnabled: bool | None = None
    stream: bool = True
    time_zone: str | None = Field(
        None, description="Such as Asia/Shanghai, for “tomorrow”. By default, the server's."
    )

    language: str | None = Field(
        None, max_length=60, description="english, mandarin, spanish, french, hindi or any other."
    )
    artifactLength: Literal["shortest", "short", "long", "longest"] | None = None
    readingLevel: Literal["pirate", "child", "teenager", "college", "phd"] | None = None
    regenerateWithEmojis: bool | None = None
    addComments: bool | None = None
    addLogs: bool | None = None
    fixBugs: bool | None = None
    portLanguage: str | None = None
    customQuickActionId: UUID | None = None
    as_new_document: bool = Field(False, description="Save an action's result beside its source.")
    as_suggestions: bool = Field(False, description="Leave the turn's changes to texts as suggestions.")

    @field_validator("language")
    @classmethod
    def _one_line(cls, value: str | None) -> str | None:
        return value and " ".join(value.replace("\0", "").split())

    @field_validator("review")
    @classmethod
    def _storable_names(cls, names: list[str] | None) -> list[str] | None:
        try:
            return names and [clean_text(name, what=_("The name"), limit=200) for name in names]
        except Refusal as refusal:
            raise ValueError(str(refusal)) from refusal

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, value: str | None) -> str | None:
        # A browser that cannot tell its zone says so in this way.
        if value == "Etc/Unknown":
            return None
        if value and value not in _time_zones():
            raise ValueError(_("No such time zone. Give a name such as Asia/Shanghai."))
        return value

    @field_validator("portLanguage")
    @classmethod
    def _known_language(cls, value: str | None) -> str | None:
        if value and language_id(value) == "other":
            raise ValueError(_("Choose one of: %(names)s.") % {"names": ", ".join(list(LANGUAGES)[:-1])})
        return value and language_id(value)

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        if unknown := [name for name, value in (self.model_extra or {}).items() if value]:
            raise ValueError(_("Not supported: %(names)s.") % {"names": ", ".join(unknown)})
        actions = (*TEXT_ACTIONS, *CODE_ACTIONS, "customQuickActionId")
        if self.as_new_document and (self.suggest or not any(getattr(self, name) for name in actions)):
            raise ValueError(_("as_new_document goes with an action, such as language or artifactLength."))
        commands = {
            "review": self.review is not None,
            "write_all": self.write_all,
            "proposal_id": self.proposal_id,
            "update": self.update,
        }
        others = self.for_run().keys() - {"document_id", "time_zone", "attachments", "as_suggestions"}
        if (asked := [name for name, value in commands.items() if value]) and len(others) > 1:
            raise ValueError(_("%(name)s cannot go with other work in one turn.") % {"name": asked[0]})
        # Reflection would read the proposal's wording, which is the model's, with the writer's.
        if self.proposal_id and self.message.strip():
            raise ValueError(_("%(name)s cannot go with other work in one turn.") % {"name": "proposal_id"})
        return self

    @model_validator(mode="after")
    def _assistant_writes_all(self) -> Self:
        """The selected mode may be the Critic or the Reader, in whose voice nobody wants their chapters."""
        if self.write_all and not self.conversation_id:
            self.mode = None
        return self

    def for_run(self) -> dict[str, Any]:
        about_the_request = {"message", "mode", "conversation_id", "request_id", "stream", "selected"}
        return self.model_dump(mode="json", exclude=about_the_request, exclude_defaults=True)


class ResendIn(BaseModel):
    message: str | None = Field(None, description="By default, the same words.")
    as_suggestions: bool | None = Field(None, description="By default, as the message was sent.")
    stream: bool = True
