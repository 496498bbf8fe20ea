"""Adding many rows, with the dates that they bring along."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model


class Insert:
    """Made before a transaction, and run inside it.

    `bulk_create` would prepare the values inside, which takes longer than writing them, and would date them today.
    """

    def __init__(self, table: type[Model], rows: Sequence[Model]) -> None:
        database = connections[DEFAULT_DB_ALIAS]
        quote = database.ops.quote_name
        fields = [each for each in table._meta.concrete_fields if each is not table._meta.auto_field]
        columns, marks = (
            ", ".join(quote(str(each.column)) for each in fields),
            ", ".join(["%s"] * len(fields)),
        )
        self.statement = f"INSERT INTO {quote(table._meta.db_table)} ({columns}) VALUES ({marks})"
        self.rows = rows
        self.values = [
            [each.get_db_prep_save(_value(each, row), database) for each in fields] for row in rows
        ]

    def run(self, only: Iterable[bool] | None = None) -> None:
        """`only` says of each row whether it is wanted."""
        if values := self.values if only is None else list(compress(self.values, only)):
            with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
                cursor.executemany(self.statement, values)


def _value(field: "Field[Any, Any]", row: Model) -> Any:
    given = getattr(row, field.attname)
    return field.pre_save(row, True) if given is None else given
