"""The tokens that model calls took, and whose they were."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.db import in_db
from cocreate.llm.choice import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.models import Usage
from cocreate.llm.providers import BUILTIN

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


def is_metered(model: Model) -> bool:
    """The built-in model costs nothing, so its tokens do not count towards a user's limit."""
    return not model.is_builtin


def out_of_tokens(user_id: UUID) -> str:
    """Why the user may spend no more for now, if so."""
    config = settings.CONFIG
    if not config.cocreate_rate_limits:
        return ""
    recent = Usage.objects.filter(user=user_id, created_at__gt=timezone.now() - timedelta(days=1))
    sums = recent.exclude(model__startswith=BUILTIN.id).aggregate(**SUMS)
    if sums["read"] + sums["written"] < config.cocreate_daily_tokens:
        return ""
    message = _(
        "The limit of %(most)s tokens for one user in 24 hours is reached. The studio's owner can raise it."
    )
    return message % {"most": f"{config.cocreate_daily_tokens:,}"}


async def check_allowance() -> None:
    """Before each call, since one run or job can make many."""
    user_id = (_payer.get() or {}).get("user_id")
    if user_id and (reason := await in_db(out_of_tokens, user_id)):
        raise ModelError(reason, Fault.SETUP)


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
