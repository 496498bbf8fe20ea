"""What the protocol's bodies and records have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, TypeVar

from django.http import HttpResponse
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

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
