"""A value from an archive, held to the type, the length and the choices of its column."""

from base64 import b64decode
from datetime import UTC, date, datetime
from functools import cache
from typing import Annotated, Any
from uuid import UUID

from django.utils import timezone
from pydantic import AwareDatetime, BeforeValidator, Field, TypeAdapter, ValidationError

from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.text.plain import clean_line, clean_text, describe_errors
from cocreate.web.api_input import require_storable

# With room to count on from there, in a column of four bytes.
LARGEST_NUMBER = 1_000_000_000
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
COUNT = Annotated[int, Field(ge=0, le=LARGEST_NUMBER, strict=True)]
TYPES: dict[str, Any] = {
    "BinaryField": Annotated[bytes, BeforeValidator(lambda text: b64decode(str(text), validate=True))],
    "BooleanField": Annotated[bool, Field(strict=True)],
    "CharField": str,
    "DateField": date,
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
    """Raises a ValueError that names the column, or a Refusal. A JSON column needs its `shape`."""
    try:
        return _checked(column, given, shape)
    except ValueError as error:
        cause = describe_errors(error.errors()[:1]) if isinstance(error, ValidationError) else error
        raise ValueError(f"{column.name}: {cause}") from error


def _checked(column: Any, given: object, shape: Any) -> Any:
    if given is None and column.null:
        return None
    kind = column.get_internal_type()
    value = _adapter(shape if kind == "JSONField" else TYPES[kind]).validate_python(given)
    if kind in ("CharField", "TextField"):
        value = clean_text(value, what=column.name, limit=column.max_length or MAX_LENGTH)
        if column.name == "name" and not column.blank:
            value = clean_line(value, what=column.name, limit=column.max_length)
    elif kind == "DateTimeField":
        value = min(max(value, EARLIEST), timezone.now())
    elif kind == "JSONField":
        value = _adapter(shape).dump_python(value, exclude_unset=True)
        require_storable(value)
    if column.choices and value not in dict(column.flatchoices) and not (column.blank and not value):
        raise ValueError(f"“{str(value)[:50]}”")
    return value
