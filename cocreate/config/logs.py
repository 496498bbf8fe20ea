"""The log's settings and forms. An exception's message can quote a manuscript or a key, so only "full" gives it."""

import json
import logging
import re
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from cocreate.errors import cause_code

LINE = {"fmt": "{asctime} {levelname} {name}: {message}", "style": "{"}
OURS = ("agents", "cocreate", "memory", "modes")
# These keep data out of the first line of a message's template. Other libraries' messages are left out.
DISCREET = ("asyncio", "celery", "daphne", "django", "kombu", "psycopg")
# Of a guest's link, an invitation and a reset of a password.
SECRET_IN_ADDRESS = re.compile(r"(/shared/|/join/|/reset/[\w-]+/)[\w-]{20,}")

# The run or job that a task works for.
about: ContextVar[dict[str, Any] | None] = ContextVar("about", default=None)


def log_settings(form: str) -> dict[str, Any]:
    formatters = {
        "text": {"()": TextFormatter, **LINE},
        "full": {"()": FullFormatter, **LINE},
        "json": {"()": JsonFormatter},
    }
    ours = {name: {"level": "INFO" if form == "json" else "WARNING"} for name in OURS}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": formatters,
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": form}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"django": {"level": "ERROR"}, **ours},
    }


class FullFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return SECRET_IN_ADDRESS.sub(r"\1…", super().format(record))


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.asctime, record.message = self.formatTime(record), _message(record)
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join([self.formatMessage(record), *map(_traceback, reversed(_with_causes(error)))])


def _with_causes(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors


def _traceback(error: BaseException) -> str:
    return "".join(
        ["Traceback (most recent call last):\n", *traceback.format_tb(error.__traceback__), _named(error)]
    )


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            **(about.get() or {}),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.walk_tb(error.__traceback__)
            line["error"] = _named(error)
            line["stack"] = [f"{frame.f_globals.get('__name__')}:{number}" for frame, number in frames]
        elif errors := [each for each in record.args or () if isinstance(each, BaseException)]:
            line["error"] = _named(errors[0])
        return json.dumps(line, default=str)


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package in OURS:
        values = tuple(
            _named(each) if isinstance(each, BaseException) else each for each in record.args or ()
        )
        return str(record.msg) % values if values else str(record.msg)
    if package in DISCREET and isinstance(record.msg, str):
        return record.msg.partition("\n")[0]
    return f"Logged at {record.module}:{record.lineno}"


def _named(error: BaseException) -> str:
    return f"{type(error).__name__} {cause_code(error) or getattr(error, 'fault', '')}".strip()
