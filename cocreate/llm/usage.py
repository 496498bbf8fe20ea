"""The tokens that model calls took, and whose they were."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from django.db import DatabaseError
from django.db.models import Count, Q, Sum

from cocreate.db import in_db
from cocreate.llm.models import Usage

logger = logging.getLogger(__name__)

_payer: ContextVar[dict[str, UUID | None] | None] = ContextVar("payer", default=None)
SUMS = {
    "read": Sum("input_tokens", default=0),
    "written": Sum("output_tokens", default=0),
    "guesses": Count("pk", filter=Q(estimated=True)),
}


class Totals(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0
    # Whether any part is an estimate.
    estimated: bool = False

    def plus(self, other: "Totals") -> "Totals":
        return Totals(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )


@contextmanager
def charged_to(
    *, user_id: UUID | None, project_id: UUID | None, run_id: UUID | None = None
) -> Iterator[None]:
    """Record the model calls made inside, and in tasks that start there."""
    token = _payer.set({"user_id": user_id, "project_id": project_id, "run_id": run_id})
    try:
        yield
    finally:
        _payer.reset(token)


async def record(model: str, spent: Totals, *, background: bool) -> None:
    if (payer := _payer.get()) and any(spent):
        row = Usage(model=model, background=background, **payer, **spent._asdict())
        # A Stop must not cancel the record of what was spent before it.
        await asyncio.shield(in_db(_save, row))


def _save(row: Usage) -> None:
    try:
        row.save()
    except DatabaseError:
        # Not worth the answer that was just paid for.
        logger.exception("The usage of a model call was not recorded.")


def totals(**filters: Any) -> Totals:
    return _totals_of(Usage.objects.filter(**filters).aggregate(**SUMS))


def by_run(run_ids: Iterable[UUID]) -> dict[UUID, Totals]:
    """A run that took no tokens is left out."""
    rows: Iterable[Any] = Usage.objects.filter(run_id__in=run_ids).values("run_id").annotate(**SUMS)
    return {row["run_id"]: _totals_of(row) for row in rows}


def _totals_of(sums: dict[str, int]) -> Totals:
    return Totals(sums["read"], sums["written"], sums["guesses"] > 0)
