"""The base of all tables, and finding, numbering and ordering rows."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import connection, models
from django.utils.translation import gettext, gettext_lazy

from cocreate.errors import NotFound

M = TypeVar("M", bound=models.Model)


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(gettext_lazy("created"), auto_now_add=True)

    class Meta:
        abstract = True


def find(rows: models.QuerySet[M], **lookup: Any) -> M:
    """The row with these unique values. One that is absent and one that is someone else's get the same refusal."""
    try:
        found = rows.filter(**lookup)
    except ValidationError:
        raise not_found(rows.model) from None
    # To order a query, Django looks at each of its columns, which takes longer than the query itself.
    return only(rows.model, list(found.order_by()[:1]))


def only(table: type[M], rows: Sequence[M]) -> M:
    """Like `find`, for the rows of a prepared query."""
    if not rows:
        raise not_found(table)
    return rows[0]


def not_found(table: type[models.Model]) -> NotFound:
    return NotFound(gettext("No such %(thing)s.") % {"thing": table._meta.verbose_name})


def find_optional(rows: models.QuerySet[M], pk: uuid.UUID | None) -> M | None:
    return None if pk is None else find(rows, pk=pk)


def next_number(rows: models.QuerySet[Any], field: str) -> int:
    """One more than the highest `field`. The caller holds a lock on the rows' parent."""
    highest: int = rows.aggregate(highest=models.Max(field, default=0))["highest"]
    return highest + 1


def update_rows(
    table: type[Record], fields: Sequence[str], rows: Mapping[uuid.UUID, Sequence[int | str]]
) -> None:
    """Give each row its own values. Django's `bulk_update` takes about a second to word that for 2,000 rows."""
    if not rows:
        return
    quote, key = connection.ops.quote_name, table._meta.pk
    columns = ", ".join(f"{quote(name)} = %s" for name in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(table._meta.db_table)} SET {columns} WHERE id = %s",
            [(*values, key.get_db_prep_value(pk, connection)) for pk, values in rows.items()],
        )


def place(row: M, *, among: list[M], index: int) -> list[M]:
    """The rows with `row` at `index`, and each one's `position` set, to be saved."""
    ordered = [*among[:index], row, *among[index:]]
    for position, each in enumerate(ordered, 1):
        setattr(each, "position", position)  # noqa: B010
    return ordered
