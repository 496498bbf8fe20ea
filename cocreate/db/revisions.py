"""Revision numbers that the database raises with every change, and a cache that goes by them.

Triggers raise them, so a bulk update, the admin and a cascade count like any other change, on any server.
Each row of the table belongs to a scope: the id of a project, a user, a conversation or a mode, or `SITE`.
"""

import hashlib
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar
from uuid import UUID

from cachetools import LRUCache
from django.conf import settings
from django.db import connection, models, transaction
from django.utils.module_loading import import_string

from cocreate.token_limits import only_project

T = TypeVar("T")
# Two, so that typing in a document does not cost the next turn its memories.
Counter = Literal["project", "memory"]

TABLE = "cocreate_revision"
PREFIX = "revise_"
SITE = UUID(int=0)
CACHE_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Watch:
    """A table whose changes raise a counter."""

    table: type[models.Model]
    counter: Counter
    # Lookups from a row to its scope, of which the first that is not null counts. With none, it is the site.
    scopes: Sequence[str] = ()
    # The fields whose update counts: `only` these, or else all but those in `ignoring`.
    only: Sequence[str] = ()
    ignoring: Sequence[str] = ()


_cache: LRUCache[Any, tuple[Any, Any]] = LRUCache(
    CACHE_BYTES, getsizeof=lambda entry: len(pickle.dumps(entry))
)
_lock = threading.Lock()


def cached(counter: Counter, scopes: Sequence[UUID], load: Callable[[], T]) -> T:
    """What `load` gives, unless that is known for the scopes' present revision. Callers must not change it."""
    if connection.in_atomic_block:
        # PostgreSQL raises the numbers at the commit, and a transaction may yet be rolled back.
        return load()
    # A token for one project is given less, and must neither get nor replace what the studio has.
    key, revision = (counter, only_project(), *scopes), _revision(counter, scopes)
    with _lock:
        known = _cache.get(key)
    value: T
    if known and known[0] == revision:
        value = known[1]
        return value
    for _attempt in range(3):
        value = load()
        # Or it may be half from before a change.
        if (now := _revision(counter, scopes)) == revision:
            break
        revision = now
    else:
        return value
    if revision:
        with _lock, suppress(ValueError):
            # A value that would fill the cache alone is refused.
            _cache[key] = revision, value
    return value


def _revision(counter: Counter, scopes: Sequence[UUID]) -> dict[str, int] | None:
    """None while a migration has dropped the triggers."""
    keys = [each.hex for each in (SITE, *scopes)]
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT scope, {counter} FROM {TABLE} WHERE scope IN ({', '.join(['%s'] * len(keys))})", keys
        )
        numbers = {str(scope).replace("-", ""): number for scope, number in cursor.fetchall()}
    return numbers if SITE.hex in numbers else None


def install_triggers() -> None:
    """Of `settings.WATCHED_TABLES`. A trigger's name is its digest, so nothing is done if they are there."""
    wanted = {
        PREFIX + hashlib.sha256(sql.encode()).hexdigest()[:16]: sql
        for watch in import_string(settings.WATCHED_TABLES)
        for sql in _triggers(watch)
    }
    if wanted.keys() == _installed():
        return
    with transaction.atomic(), connection.cursor() as cursor:
        drop_triggers()
        for name, sql in wanted.items():
            cursor.execute(sql.format(name=name))
        # From the clock, so that no revision comes twice.
        cursor.execute(f"INSERT INTO {TABLE} VALUES (%s, %s, %s)", [SITE.hex, *[time.time_ns()] * 2])


@transaction.atomic
def drop_triggers() -> None:
    """They would stand in the way of a migration."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        for name in _installed():
            cursor.execute(f"DROP TRIGGER {name}" if is_sqlite else f"DROP FUNCTION {name} CASCADE")
        # No model, because it is no data: backups and exports leave it out.
        columns = f"scope {'text' if is_sqlite else 'uuid'} PRIMARY KEY, project bigint, memory bigint"
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns})")
        cursor.execute(f"DELETE FROM {TABLE}")


def _installed() -> set[str]:
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("SELECT name FROM sqlite_master" if is_sqlite else "SELECT tgname FROM pg_trigger")
        return {name for (name,) in cursor.fetchall() if name.startswith(PREFIX)}


def _triggers(watch: Watch) -> Iterator[str]:
    meta, quote = watch.table._meta, connection.ops.quote_name
    fields = [each for each in meta.concrete_fields if each.name in (watch.only or [each.name])]
    columns = ", ".join(quote(str(each.column)) for each in fields if each.name not in watch.ignoring)
    events = {f"UPDATE OF {columns}": ["OLD", "NEW"]}
    if not watch.only:
        events |= {"INSERT": ["NEW"], "DELETE": ["OLD"]}
    for event, rows in events.items():
        body = " ".join(dict.fromkeys(_raising(watch, row) for row in rows))
        trigger = f"TRIGGER {{name}} AFTER {event} ON {quote(meta.db_table)}"
        if connection.vendor == "sqlite":
            yield f"CREATE {trigger} BEGIN {body} END"
        else:
            # Deferred, so that a transaction locks its project's number last, and only for its commit.
            yield (
                f"CREATE OR REPLACE FUNCTION {{name}}() RETURNS trigger AS 'BEGIN {body.replace(chr(39), chr(39) * 2)} RETURN NULL; END' LANGUAGE plpgsql;"
                f" CREATE CONSTRAINT {trigger} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION {{name}}()"
            )


def _raising(watch: Watch, row: str) -> str:
    raised = f"ON CONFLICT (scope) DO UPDATE SET {watch.counter} = {TABLE}.{watch.counter} + 1;"
    if not watch.scopes:
        return f"INSERT INTO {TABLE} VALUES ('{SITE.hex}', 1, 1) {raised}"
    scope = f"coalesce({', '.join(_followed(watch.table, lookup, row) for lookup in watch.scopes)}, NULL)"
    # It is null once the row's parent is gone, whose own trigger has raised the number.
    return f"INSERT INTO {TABLE} SELECT {scope}, 1, 1 WHERE {scope} IS NOT NULL {raised}"


def _followed(table: type[models.Model], lookup: str, row: str) -> str:
    name, _, further = lookup.partition("__")
    field: Any = table._meta.get_field(name)
    if not further:
        return f"{row}.{field.column}"
    parent = field.related_model._meta
    source = parent.db_table
    for index in parent.indexes:
        if connection.vendor == "sqlite" and index.fields == ["id", further]:
            # Left to itself, SQLite would read through the parent's whole text for each row.
            source += f" INDEXED BY {index.name}"
    return f"(SELECT {parent.get_field(further).column} FROM {source} WHERE id = {row}.{field.column})"
