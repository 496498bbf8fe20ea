"""Checking that the database and Redis can be reached, and that only one server uses SQLite."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.conf import settings
from django.db import connection
from filelock import Timeout

from cocreate.errors import StartupError
from cocreate.server.address import server_lock


def require_database() -> None:
    """Connects by itself, since the pool would wait and then report only that it waited."""
    if connection.vendor != "postgresql":
        return
    import psycopg

    try:
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        cause = str(error).splitlines()[0]
        raise StartupError(
            f"Cannot reach PostgreSQL ({cause}). Start it, or correct DATABASE_URL."
        ) from error


def require_redis() -> None:
    if not settings.CONFIG.is_cluster:
        return
    import redis

    try:
        with redis.Redis.from_url(
            settings.CONFIG.redis_url, socket_timeout=1, socket_connect_timeout=1
        ) as client:
            client.ping()
    except (redis.RedisError, TypeError, ValueError) as error:
        raise StartupError(f"Cannot reach Redis ({error}). Start it, or correct REDIS_URL.") from error


def keep_pool_fresh() -> None:
    """After PostgreSQL restarts, each dead connection in the pool would otherwise cost a request seconds."""

    def check(pool: Any) -> None:
        while True:
            time.sleep(1)
            pool.check()

    if connection.vendor == "postgresql":
        threading.Thread(target=check, args=[cast(Any, connection).pool], name="pool", daemon=True).start()
        connection.close()


@contextmanager
def sole_server() -> Iterator[None]:
    """SQLite's claim, for the one process that serves or replaces it."""
    # `cocreate mcp` holds it for a moment, to see whether a server runs.
    lock = server_lock(settings.DATA_DIR, seconds=0.1)
    try:
        lock.acquire()
    except Timeout as error:
        raise StartupError(
            f"Another server is using the database in {settings.DATA_DIR}. Stop it, or set COCREATE_DATA_DIR."
        ) from error
    try:
        yield
    finally:
        lock.release()
