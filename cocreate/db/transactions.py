"""Keeping slow work out of write transactions. On SQLite, each one makes all other writers wait."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import connection, transaction
from django.db.models import CASCADE, SET_NULL, BinaryField, JSONField, Model, QuerySet, TextField
from django.db.models.deletion import get_candidate_relations_to_delete

P = ParamSpec("P")
T = TypeVar("T")

# After this many, the work is done inside the transaction, so that steady changes by others cannot put it off for good.
MOST_RESTARTS = 6
BATCH_SECONDS = 0.2
# SQLite keeps no queue. A writer that waits looks again every 0.1 s, and must find the database free then.
PAUSE_SECONDS = 0.12
MOST_ROWS_PER_STEP = 100
# The texts of any other table are taken to be as long as a document.
SHORT_TEXTS = {
    "conversations.Message",
    "documents.Comment",
    "documents.Suggestion",
    "jobs.Job",
    "memory.MemoryChange",
    "memory.MemoryItem",
    "story.Subject",
}


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


@dataclass
class Restart(BaseException):
    """Not an Exception, so that no handler on its way takes it for a failure."""

    call: Call


_results: ContextVar[list[tuple[Call, Future[Any]]] | None] = ContextVar("results", default=None)


def restartable(function: Callable[P, T]) -> Callable[P, T]:
    """Like `transaction.atomic`, for a function that may call a `slow` one, however indirectly.

    The transaction is then rolled back, the slow work is done, and the function starts again with the result at
    hand. So up to that call it must change nothing but the database. Only the outermost transaction can restart.
    """
    atomic = transaction.atomic(function)

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        if connection.in_atomic_block:
            return atomic(*args, **kwargs)
        results: list[tuple[Call, Future[Any]]] = []
        while True:
            token = _results.set(results)
            try:
                return atomic(*args, **kwargs)
            except Restart as restart:
                call = restart.call
            finally:
                _results.reset(token)
            results.append((call, _result_of(call)))

    return run


def _result_of(call: Call) -> Future[Any]:
    result: Future[Any] = Future()
    try:
        result.set_result(call.function(*call.args, **call.kwargs))
    except Exception as error:
        result.set_exception(error)
    return result


def slow(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a function whose result depends on its arguments alone, to be run outside a `restartable` transaction.

    If another writer gets in meanwhile, the arguments differ the next time, so a stale result is never used.
    """

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        call, results = Call(function, args, kwargs), _results.get()
        for earlier, result in results or []:
            if earlier == call:
                value: T = result.result()
                return value
        if results is not None and len(results) < MOST_RESTARTS and connection.in_atomic_block:
            raise Restart(call)
        return function(*args, **kwargs)

    return run


def slow_for_each(function: Callable[..., T]) -> Callable[[Sequence[tuple[Any, ...]]], list[T]]:
    """Like `slow`, for many sets of arguments with one restart. A further restart repeats only those that differ."""

    def for_each(calls: Sequence[tuple[Any, ...]]) -> list[T]:
        return [function(*args) for args in calls]

    def run(calls: Sequence[tuple[Any, ...]]) -> list[T]:
        known: list[tuple[tuple[Any, ...], T]] = [
            pair
            for earlier, result in _results.get() or []
            if earlier.function is for_each and not result.exception()
            for pair in zip(earlier.args[0], result.result(), strict=True)
        ]
        if missing := [args for args in calls if all(args != each for each, _value in known)]:
            known += zip(missing, slow(for_each)(missing), strict=True)
        return [next(value for each, value in known if each == args) for args in calls]

    return run


def in_batches(steps: Iterable[object]) -> None:
    """Runs a generator that writes in small steps, and commits between them often enough for others to write."""
    left = iter(steps)
    while True:
        with transaction.atomic():
            deadline = time.monotonic() + BATCH_SECONDS
            if all(time.monotonic() < deadline for _step in left):
                return
        if not connection.in_atomic_block:
            time.sleep(PAUSE_SECONDS)


def deleting(rows: QuerySet[Any]) -> Iterator[object]:
    """The steps of deleting the rows and all that cascades from them, for `in_batches`."""
    table = rows.model._base_manager.defer(*_long_fields(rows.model))
    for keys in _chunks(list(rows.values_list("pk", flat=True)), MOST_ROWS_PER_STEP):
        yield from deleting_dependents(rows.model, keys)
        for few in _chunks(keys, _rows_per_step(rows.model)):
            yield table.filter(pk__in=few).delete()


def deleting_dependents(table: type[Model], keys: Sequence[Any]) -> Iterator[object]:
    """The steps that Django's `delete` would otherwise take in one transaction, however many rows they reach."""
    relations: Iterable[Any] = get_candidate_relations_to_delete(table._meta)
    for relation in relations:
        name = relation.field.name
        dependents = relation.related_model._base_manager.filter(**{f"{name}__in": keys}).order_by()
        if relation.on_delete is CASCADE:
            yield from deleting(dependents)
        elif relation.on_delete is SET_NULL:
            yield from updating(dependents, **{name: None})


def updating(rows: QuerySet[Any], **values: Any) -> Iterator[object]:
    """The steps of changing the rows. SQLite writes a changed row anew, which costs more than deleting it."""
    for keys in _chunks(list(rows.values_list("pk", flat=True)), _rows_per_step(rows.model) // 4):
        yield rows.model._base_manager.filter(pk__in=keys).update(**values)


def _rows_per_step(table: type[Model]) -> int:
    """SQLite overwrites what it deletes, so long texts take long."""
    if not _long_fields(table):
        return MOST_ROWS_PER_STEP
    return 20 if table._meta.label in SHORT_TEXTS else 5


def _long_fields(table: type[Model]) -> list[str]:
    return [each.name for each in table._meta.fields if isinstance(each, TextField | JSONField | BinaryField)]


def _chunks(keys: list[Any], size: int) -> Iterator[list[Any]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
