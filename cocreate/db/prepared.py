"""Queries that are compiled only once. Django takes far longer to word a short query than the database to answer it."""

import inspect
import secrets
from collections.abc import Callable
from contextvars import Context
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.query import ModelIterable

Arguments = TypeVarTuple("Arguments")
Row = TypeVar("Row")


class Statement:
    def __init__(self, rows: QuerySet[Any, Any], placeholders: list[Any]) -> None:
        self.model = rows.model if rows._iterable_class is ModelIterable else None
        self.compiler = rows.query.get_compiler(connection=connection)
        self.sql, self.parameters = self.compiler.as_sql()
        self.converters = self.compiler.get_converters([column for column, *_ in self.compiler.select])
        self.annotations = list(rows.query.annotation_select)
        own = self.compiler.select[: -len(self.annotations) or None] if self.model else []
        self.fields = [column.target.attname for column, *_ in own]
        self.placeholders = list(map(_as_parameter, placeholders))
        assert all(each in self.parameters for each in self.placeholders), (
            "An argument was changed or left out."
        )

    def rows(self, arguments: list[Any]) -> list[Any]:
        given = dict(zip(self.placeholders, map(_as_parameter, arguments), strict=True))
        parameters: list[Any] = [given.get(each, each) for each in self.parameters]
        with connection.cursor() as cursor:
            cursor.execute(self.sql, parameters)
            rows = self.compiler.apply_converters(cursor.fetchall(), self.converters)
            return list(map(self._instance if self.model else tuple, rows))

    def _instance(self, row: list[Any]) -> Model:
        assert self.model
        instance: Model = self.model.from_db(connection.alias, self.fields, row[: len(self.fields)])
        vars(instance).update(zip(self.annotations, row[len(self.fields) :], strict=True))
        return instance


def prepared(query: Callable[[*Arguments], QuerySet[Any, Row]]) -> Callable[[*Arguments], list[Row]]:
    """For the queries that every turn waits for. Gives models, or the tuples of `values_list`.

    `query` is called once, with placeholders for its arguments: rows, UUIDs, strings or integers. So it must only filter
    by them, and depend on nothing else. It cannot select related rows or prefetch.
    """
    statement: Statement | None = None
    kinds = [each.annotation for each in inspect.signature(query).parameters.values()]

    @wraps(query)
    def run(*arguments: *Arguments) -> list[Row]:
        nonlocal statement
        # An id that has been through JSON is a string, and would match nothing in SQLite.
        values: Any = arguments
        given = [UUID(str(each)) if kind is UUID else each for kind, each in zip(kinds, values, strict=True)]
        if statement is None:
            placeholders: Any = list(map(_placeholder, given))
            # In an empty context, or the first caller's token would limit all later ones.
            statement = Statement(Context().run(query, *placeholders), placeholders)
        return statement.rows(given)

    return run


def _placeholder(argument: object) -> object:
    match argument:
        case Model():
            return argument._meta.model(pk=uuid4())
        case UUID():
            return uuid4()
        case str():
            return uuid4().hex
        case int():
            return 2**30 + secrets.randbelow(2**30)
    raise TypeError(f"A prepared query cannot take {type(argument).__name__}.")


def _as_parameter(argument: object) -> object:
    value = argument.pk if isinstance(argument, Model) else argument
    return value.hex if isinstance(value, UUID) and not connection.features.has_native_uuid_field else value
