"""What all tables share, and the way from async code to the database."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import SyncToAsync
from channels.db import aclose_old_connections, database_sync_to_async
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, models
from django.utils.translation import gettext, gettext_lazy
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from cocreate.errors import NotFound
from cocreate.outages import DATABASE_OUT

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=models.Model)

# Channels' one shared thread lets a slow query stall every socket, and a thread per run
# would exhaust a database's connections.
_threads = ThreadPoolExecutor(8, thread_name_prefix="db")


class Record(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(gettext_lazy("created"), auto_now_add=True)

    class Meta:
        abstract = True


async def in_db(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    if "pool" not in settings.DATABASES["default"]["OPTIONS"]:
        # These few threads keep their connections, since each new one to SQLite reads the whole schema.
        return await SyncToAsync(function, thread_sensitive=False, executor=_threads)(*args, **kwargs)
    if SyncToAsync.thread_sensitive_context.get(None):
        # A request's own thread holds a connection since its login was checked. Were enough of them to wait
        # here, the pool would have none left for the work that they wait for.
        await aclose_old_connections()
    result: T = await database_sync_to_async(function, thread_sensitive=False, executor=_threads)(
        *args, **kwargs
    )
    return result


async def in_db_patiently(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Sits out a restart of the database, for work that is safe to repeat."""
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(DATABASE_OUT),
        wait=wait_fixed(0.5),
        stop=stop_after_delay(settings.RUN_LEASE_SECONDS),
        reraise=True,
    )
    return await retrying(in_db, function, *args, **kwargs)


def find(rows: models.QuerySet[M], **lookup: Any) -> M:
    """The matching row. One that is absent and one that is someone else's get the same refusal."""
    try:
        row = rows.filter(**lookup).first()
    except ValidationError:
        row = None
    if row is None:
        raise NotFound(gettext("No such %(thing)s.") % {"thing": rows.model._meta.verbose_name})
    return row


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
