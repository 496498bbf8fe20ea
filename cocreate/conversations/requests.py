"""What a turn asks for. Each kind of work is a class, which `parse_request` picks from the fields of the chat API."""

from collections.abc import Mapping
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict

# The built-in actions, by their keys in Open Canvas's state.
TEXT_ACTIONS = ("language", "artifactLength", "readingLevel", "regenerateWithEmojis")
CODE_ACTIONS = ("addComments", "addLogs", "fixBugs", "portLanguage")


class Passage(BaseModel):
    """A selection, with enough text on either side to find it again once the document has changed."""

    start: int
    revision: int
    passage: str
    before: str
    after: str


class TurnRequest(BaseModel):
    model_config = ConfigDict(frozen=True)

    # The writer's own words. Their message may also hold a button's label.
    typed: str = ""
    document_id: UUID | None = None
    time_zone: str | None = None
    webSearchEnabled: bool | None = None
    # The writer has Suggesting on.
    as_suggestions: bool = False
    # A LangGraph client's stand-ins for fields of the conversation, such as `model`.
    settings: dict[str, Any] = {}

    @property
    def changes_project(self) -> bool:
        return True

    def stored(self) -> dict[str, Any]:
        """For `Run.input`."""
        return {"typed": "", **self.model_dump(mode="json", exclude_defaults=True)}


class Chat(TurnRequest):
    @property
    def changes_project(self) -> bool:
        """A search adds to the project's sources."""
        return bool(self.webSearchEnabled)


class Write(TurnRequest):
    next: Literal["generateArtifact", "rewriteArtifact"]


class EditPassage(TurnRequest):
    """An empty selection is the cursor, at which the agent writes."""

    selection: Passage


class Update(TurnRequest):
    update: Literal[True]
    next: Literal["rewriteArtifact"] = "rewriteArtifact"


class ContinueDraft(TurnRequest):
    draft_id: UUID
    # Whether its unfinished part is written anew.
    restart_part: bool = False
    next: Literal["rewriteArtifact"] = "rewriteArtifact"


class Action(TurnRequest):
    selection: Passage | None = None
    as_new_document: bool = False


class BuiltInAction(Action):
    language: str | None = None
    artifactLength: str | None = None
    readingLevel: str | None = None
    regenerateWithEmojis: bool | None = None
    addComments: bool | None = None
    addLogs: bool | None = None
    fixBugs: bool | None = None
    portLanguage: str | None = None


class CustomAction(Action):
    customQuickActionId: UUID


class SuggestEdits(TurnRequest):
    suggest: Literal[True]
    selection: Passage | None = None


class Review(TurnRequest):
    # The judges and personas. Empty means all judges.
    review: list[str]


class WriteAll(TurnRequest):
    # A phase.
    write_all: UUID


class Confirm(TurnRequest):
    proposal_id: UUID


# The first kind that has one of its fields set is the request's.
KINDS: list[tuple[type[TurnRequest], tuple[str, ...]]] = [
    (Confirm, ("proposal_id",)),
    (WriteAll, ("write_all",)),
    (Review, ("review",)),
    (Update, ("update",)),
    (BuiltInAction, TEXT_ACTIONS + CODE_ACTIONS),
    (CustomAction, ("customQuickActionId",)),
    (ContinueDraft, ("draft_id",)),
    (SuggestEdits, ("suggest",)),
    (EditPassage, ("selection",)),
    (Write, ("next",)),
]


def parse_request(fields: Mapping[str, Any]) -> TurnRequest:
    given = {name: value for name, value in fields.items() if value not in (None, False, "")}
    kind = next((kind for kind, names in KINDS if not given.keys().isdisjoint(names)), Chat)
    if kind in (ContinueDraft, Update):
        given.pop("next", None)
    return kind.model_validate(given)
