"""JSON from a client. Its shape is checked first, because a parsed value takes many times its size."""

import json
import re
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination
from ninja.parser import Parser

from cocreate.errors import Refusal
from cocreate.text.plain import clean_text

DEEPEST = 64
MOST_VALUES = 50_000
# A string is passed over whole, also one that never ends.
MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])|(,)', re.DOTALL)


def parse_json(sent: str | bytes) -> Any:
    """Raises a Refusal past a limit, and ValueError for what is not JSON."""
    text = sent if isinstance(sent, str) else sent.decode(json.detect_encoding(sent), "surrogatepass")
    depth = values = 0
    for marks, mark in enumerate(MARK.finditer(text)):
        depth += (mark.lastindex == 1) - (mark.lastindex == 2)
        values += mark.lastindex in (1, 3)
        if depth > DEEPEST:
            raise Refusal(_("The JSON is nested more than %(most)d levels deep.") % {"most": DEEPEST})
        if values > MOST_VALUES:
            raise Refusal(_("The JSON holds more than %(most)d values.") % {"most": MOST_VALUES})
        if marks > 4 * values + 4:
            # No JSON has so many, and the parser will say where this one goes wrong.
            break
    return json.loads(text)


def require_storable(value: object) -> None:
    """For JSON that is stored as it comes. PostgreSQL refuses a null character, and JSON has no NaN."""
    if isinstance(value, str):
        clean_text(value, what=_("A text"), limit=len(value))
    elif isinstance(value, float):
        json.dumps(value, allow_nan=False)
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            require_storable(each)


class BoundedParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parse_json(request.body)


class Page(Schema):
    limit: int = Field(100, ge=1, le=1_000_000)
    offset: int = Field(0, ge=0, le=1_000_000_000)


class Paging(LimitOffsetPagination):
    """With bounds, since a database overflows on a huge number."""

    Input = Page  # type: ignore[assignment]
