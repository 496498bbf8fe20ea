"""One line of an archive as a row of its table. Only the table's listed columns are read, each by its own rules."""

from base64 import b64decode
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils import timezone
from pydantic import AwareDatetime, BeforeValidator, Field, TypeAdapter

from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.text.plain import UNSTORABLE, clean_line, clean_text

# With room to count on from there, in a column of four bytes.
LARGEST_NUMBER = 1_000_000_000
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
COUNT = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
TYPES: dict[str, Any] = {
    "BinaryField": Annotated[bytes, BeforeValidator(lambda text: b64decode(str(text), validate=True))],
    "BooleanField": Annotated[bool, Field(strict=True)],
    "CharField": str,
    "DateField": Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")],
    "DateTimeField": AwareDatetime,
    "FloatField": Annotated[float, Field(ge=0, le=LARGEST_NUMBER)],
    "ForeignKey": UUID,
    "OneToOneField": UUID,
    "PositiveIntegerField": COUNT,
    "PositiveSmallIntegerField": Annotated[int, Field(ge=0, le=2**15 - 1, strict=True)],
    "TextField": str,
    "UUIDField": UUID,
}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def may_be_missing(column: Any) -> bool:
    """As from an older release, which did not have it yet."""
    return not (column.primary_key or column.is_relation) and (
        column.has_default() or column.blank or column.null
    )


def value_for(column: Any, given: object, shape: Any = None) -> Any:
    """Raises a ValueError or a Refusal. A JSON column needs its `shape`."""
    if given is None and column.null:
        return None
    kind = column.get_internal_type()
    value = _adapter(shape if kind == "JSONField" else TYPES[kind]).validate_python(given)
    if kind in ("CharField", "TextField"):
        value = clean_text(value, what=column.name, limit=column.max_length or MAX_LENGTH)
        if column.name == "name" and not column.blank:
            value = clean_line(value, what=column.name, limit=column.max_length)
    elif kind == "DateField":
        try:
            value = column.to_python(value)
        except ValidationError as error:
            raise ValueError(value) from error
    elif kind == "DateTimeField":
        value = min(max(value, EARLIEST), timezone.now())
    elif kind == "JSONField":
        value = _adapter(shape).dump_python(value, exclude_unset=True)
        _require_storable(value)
    if column.choices and value not in dict(column.flatchoices) and not (column.blank and not value):
        raise ValueError(f"“{str(value)[:50]}”")
    return value


def _require_storable(value: object) -> None:
    """PostgreSQL refuses a null character, and JSON has no NaN."""
    if isinstance(value, str) and UNSTORABLE.search(value):
        raise ValueError(ascii(value[:50]))
    if isinstance(value, float) and not abs(value) < float("inf"):
        raise ValueError(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    for each in value if isinstance(value, list) else []:
        _require_storable(each)
