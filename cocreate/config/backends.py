"""The settings that differ between one machine and a cluster."""

import secrets
from pathlib import Path
from typing import Any

import dj_database_url

from cocreate.config.environment import Config


def database(config: Config, data_dir: Path) -> dict[str, Any]:
    if not config.is_cluster:
        return {
            "ENGINE": "cocreate.db.sqlite",
            "NAME": data_dir / "cocreate.sqlite3",
            # Without IMMEDIATE, a transaction that reads and then writes fails at once when another writes.
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
            },
        }
    parsed = dj_database_url.parse(config.database_url, conn_health_checks=True)
    options = {
        # A restore tells other processes from itself by this name.
        "application_name": f"cocreate {secrets.token_hex(4)}",
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 20_000,
        # The pool's reconnections back off for as long as they last, so they start afresh often.
        "pool": {"min_size": 2, "max_size": 16, "timeout": 10, "reconnect_timeout": 2},
    }
    return {**parsed, "OPTIONS": {**options, **parsed.get("OPTIONS", {})}}


def channel_layer(config: Config) -> dict[str, Any]:
    if config.is_cluster:
        return {
            "BACKEND": "cocreate.server.channel_layer.RedisChannelLayer",
            "CONFIG": {"url": config.redis_url},
        }
    return {"BACKEND": "cocreate.server.channel_layer.LocalChannelLayer"}


def broker(config: Config) -> tuple[str, dict[str, Any]]:
    """Celery's address and transport options."""
    if not config.is_cluster:
        return "memory://localhost/", {"polling_interval": 0.1}
    # With the defaults, a frozen Redis holds up the request that queues a job for most of a minute.
    timeouts = {"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1}
    return config.redis_url, {**timeouts, "socket_keepalive": True, "global_keyprefix": "cocreate:"}


def file_storage(config: Config) -> dict[str, Any]:
    if not config.cocreate_s3_bucket:
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": config.cocreate_s3_bucket},
    }
