"""Keeping slow work out of write transactions. On SQLite, each one makes all other writers wait."""

from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import connection, transaction

P = ParamSpec("P")
T = TypeVar("T")

# After this many, the work is done inside the transaction, so that steady changes by others cannot put it off for good.
MOST_RESTARTS = 6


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
