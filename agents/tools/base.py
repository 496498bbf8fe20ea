from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, TypeVar
from uuid import UUID

from django.utils.translation import gettext as _
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel
from rapidfuzz import process, utils

from agents.turns.context import Turn
from cocreate.db.rows import Record
from cocreate.documents.models import Document
from cocreate.errors import NotFound
from cocreate.text.plain import join_sentences

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    for_model: str
    # One line for the writer.
    card: str
    document: Document | None = None
    status: Literal["success", "error", "offered", "proposed"] = "success"
    # The version that the tool made, for the card's diff and Undo.
    version_id: UUID | None = None
    # Further members of the card. `outside` says that the result holds fetched or attached text.
    more: dict[str, Any] = field(default_factory=dict)


def with_new_version(result: Result, turn: Turn) -> Result:
    """The result with the version that this run has just added to its document."""
    version = result.document.versions.defer("text").first() if result.document else None
    return replace(result, version_id=version.pk) if version and version.run_id == turn.run.pk else result


def find_by_name(name: str, things: Iterable[T], *, missing: str) -> T:
    """The thing whose `str` is `name`, in any letter case. `missing` words the refusal, which lists the nearest."""
    known = {str(thing).casefold(): thing for thing in reversed(list(things))}
    for spelling in (name, name.strip(" @\"'“”《》")):
        if (found := known.get(" ".join(spelling.split()).casefold())) is not None:
            return found
    matches = process.extract(name, list(map(str, known.values())), processor=utils.default_process, limit=5)
    names = ", ".join(match[0] for match in matches)
    hint = _("The nearest are: %(names)s.") % {"names": names} if names else _("The project has none yet.")
    raise NotFound(join_sentences(missing % {"name": name}, hint))


def describe_change(name: str, changes: dict[str, Any]) -> str:
    listed = "; ".join(f"{key}: {value}" for key, value in changes.items())
    return _("Change “%(name)s”: %(changes)s") % {"name": name, "changes": listed}


def page_size(turn: Turn) -> int:
    """The tokens that one result may take."""
    return min(turn.model.window // 6, 12_000)


class Tool(BaseModel):
    """A tool's fields are its arguments, and its docstring is what the model reads about it."""

    id: ClassVar[str]
    # Whether a call without a `name` means the open document.
    on_a_document: ClassVar[bool] = False

    @classmethod
    def describe(cls) -> dict[str, Any]:
        function = convert_to_openai_tool(cls)["function"]
        for argument in function["parameters"]["properties"].values():
            if argument.get("default") in ("", [], 0):
                del argument["default"]
        description = " ".join(function["description"].split())
        return {"type": "function", "function": {**function, "name": cls.id, "description": description}}

    @classmethod
    def node_for(cls, arguments: dict[str, Any]) -> str:
        """The node of the graph that answers the call."""
        return "tools"

    def as_call(self) -> tuple[str, dict[str, Any]]:
        """The name and the arguments that make this call again."""
        return self.id, self.model_dump(mode="json", exclude_unset=True)

    def to_confirm(self, turn: Turn) -> str:
        """What this would do, if that needs the writer's click once the agent has read text from outside."""
        return ""

    @property
    def is_irreversible(self) -> bool:
        """Such a call needs the click whatever the agent has read."""
        return False

    def subjects(self, turn: Turn) -> list[Record]:
        """The rows that the arguments name, for a call that needs confirming."""
        return []

    def subject_ids(self, turn: Turn) -> list[str]:
        return [str(each.pk) for each in self.subjects(turn)]


class InstantTool(Tool):
    """A tool that needs only the database."""

    @abstractmethod
    def run(self, turn: Turn) -> Result:
        """Runs in a transaction. A Refusal undoes it and goes back to the model."""


class SlowTool(Tool):
    """A tool that waits for the web or for a model, and so holds no transaction."""

    @abstractmethod
    async def run(self, turn: Turn) -> Result:
        """A Refusal goes back to the model."""


class WritingTool(Tool):
    """A tool that a writing node of the graph carries out."""

    on_a_document = True

    @abstractmethod
    def target(self, turn: Turn) -> Document:
        """The document to write. A Refusal goes back to the model."""
