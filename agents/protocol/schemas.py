"""The protocol's request bodies, and what they have in common."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from django.http import HttpResponse
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, Field, ValidationError, field_validator, model_validator

from cocreate.documents.files.names import PACKED, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.errors import Refusal
from cocreate.text.plain import describe_errors

Json = dict[str, Any]
T = TypeVar("T")
B = TypeVar("B", bound=BaseModel)

# By name. A user's id and a key such as `key` or `sort_key` are ordinary metadata, which clients search by.
SECRET = (
    r"(?i:session$|password|secret|authorization|cookie|credential|jwt|token$|(api|access|private)[-_]?key)"
)
IN_METADATA = re.compile(rf"^(?!session$).*{SECRET}")
IN_CONFIG = re.compile(rf"{SECRET}|^supabase_|(?i:(^|[-_])(key|auth)$|api[-_]?tokens)|Key$")


def without_secrets(value: Any, names: re.Pattern[str] = IN_CONFIG) -> Any:
    if isinstance(value, dict):
        return {name: without_secrets(each, names) for name, each in value.items() if not names.search(name)}
    return [without_secrets(each, names) for each in value] if isinstance(value, list) else value


def _config(config: Json) -> Json:
    """Open Canvas's proxy adds its login to every body. With nothing else in it, no config was sent."""
    if not isinstance(config.get("configurable", {}), dict):
        raise ValueError(_("configurable must be an object."))
    clean: Json = without_secrets(config)
    return {} if clean == {"configurable": {}} else clean


Config = Annotated[Json, AfterValidator(_config)]
Metadata = Annotated[Json, AfterValidator(lambda value: without_secrets(value, IN_METADATA))]


def unsupported(*names: str) -> Refusal:
    return Refusal(_("Not supported: %(names)s.") % {"names": ", ".join(names)})


class Body(BaseModel):
    """A null member is an absent one. An unknown one is ignored, unless it is known to ask for something."""

    refused: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _given(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if asked := [name for name in cls.refused if data.get(name)]:
            raise ValueError(str(unsupported(*asked)))
        return {name: value for name, value in data.items() if value is not None}


def parsed(kind: type[B], data: Any) -> B:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise Refusal(describe_errors(error.errors())) from error


class Page(Body):
    limit: int = Field(10, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    def of(self, items: Sequence[T]) -> list[T]:
        return list(items[self.offset : self.offset + self.limit])

    def count_in(self, response: HttpResponse, total: int) -> None:
        response["X-Pagination-Total"] = str(total)
        if self.offset + self.limit < total:
            response["X-Pagination-Next"] = str(self.offset + self.limit)


def contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, Mapping) and isinstance(part, Mapping):
        return all(name in whole and contains(whole[name], each) for name, each in part.items())
    return bool(whole == part)


def selected(record: Json, names: Sequence[str]) -> Json:
    return {name: record.get(name) for name in names} if names else record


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


class ContextDocument(Body):
    """One of Open Canvas's files, which travel inside JSON."""

    name: str
    # A media type, with `data` in base64. The bare word "text" says that `data` is the text itself.
    type: str
    data: str

    def upload(self) -> Upload:
        """Its name ends as its type says, since the import goes by the name."""
        name, extension = self.name, split_name(self.name)[1]
        if self.type == "application/pdf" and extension != ".pdf":
            name += ".pdf"
        elif self.type.startswith("text") and extension in PACKED:
            name += ".txt"
        return Upload(name, self.content())

    def content(self) -> bytes:
        if self.type == "text":
            return self.data.encode()
        try:
            return base64.b64decode("".join(self.data.rpartition("base64,")[2].split()), validate=True)
        except ValueError as error:
            refusal = _("The data of “%(name)s” is not base64. For plain text, give the type “text”.")
            raise Upload(self.name, b"").refusal(refusal) from error
