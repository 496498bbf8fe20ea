"""Reading the values of an export. It has no schema, so any may be missing, null or of another type."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from cocreate.text.plain import UNSTORABLE, with_lf

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
WEB_ADDRESS = re.compile(r"https?://[^\s<>]+")
ATTRIBUTE = re.compile(r'\b(\w++)="([^"]*+)"')


def text_of(value: object) -> str:
    return with_lf(UNSTORABLE.sub("", value)) if isinstance(value, str) else ""


def line_of(value: object) -> str:
    return " ".join(text_of(value)[:1000].split())[:180].strip()


def dict_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_of(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def attributes_of(tag: str) -> dict[str, str]:
    return dict(ATTRIBUTE.findall(tag))


def link_to(value: object) -> str:
    """What follows a claim that cites this address. Empty if it is not one of the web."""
    return f" (<{url}>)" if WEB_ADDRESS.fullmatch(url := text_of(value)) else ""


def time_of(value: Any) -> datetime | None:
    """From ISO 8601, or from seconds, milliseconds or nanoseconds since 1970."""
    with suppress(ValueError, TypeError, OverflowError, OSError):
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        else:
            seconds = float(value)
            time = datetime.fromtimestamp(
                seconds / (1e9 if seconds > 1e17 else 1e3 if seconds > 1e11 else 1), UTC
            )
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return min(time, timezone.now()) if time > EARLIEST else None
    return None
