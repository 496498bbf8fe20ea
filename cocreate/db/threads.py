"""The way from async code to the database: a small pool of threads."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import SyncToAsync
from channels.db import aclose_old_connections, database_sync_to_async
from django.conf import settings
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from cocreate.errors import DATABASE_OUT

P = ParamSpec("P")
T = TypeVar("T")
POLL_SECONDS = 0.5

# Channels' one shared thread lets a slow query stall every socket, and a thread per run
# would exhaust a database's connections.
_threads = ThreadPoolExecutor(8, thread_name_prefix="db")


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


async def run_while(is_wanted: Callable[[], bool], work: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Runs all the work at once. Cancels what is left when one fails, or when `is_wanted`, a query, turns false."""
    tasks = set(map(asyncio.create_task, work))
    try:
        while bool(tasks) and await in_db(is_wanted):
            ended, tasks = await asyncio.wait(
                tasks, timeout=POLL_SECONDS, return_when=asyncio.FIRST_EXCEPTION
            )
            await asyncio.gather(*ended)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
