"""The tokens that model calls took, what they cost, and whose they were."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from decimal import Decimal
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count, F, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.db.threads import in_db
from cocreate.errors import Conflict
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.models import Usage
from cocreate.llm.providers import BUILTIN

if TYPE_CHECKING:
    from langchain_core.messages.ai import UsageMetadata

logger = logging.getLogger(__name__)

_payer: ContextVar[dict[str, UUID | None] | None] = ContextVar("payer", default=None)
# The providers that people run themselves.
OWN_SERVERS = ("ollama", "compatible")
# In tokens: below the lengths at which prices rise.
ORDINARY_REQUEST = 20_000
SUMS = {
    "read": Sum("input_tokens", default=0),
    "written": Sum("output_tokens", default=0),
    "guesses": Count("pk", filter=Q(estimated=True)),
    "dollars": Sum("cost"),
    "unpriced": Count("pk", filter=Q(cost=None)),
}


class TokenCounts(NamedTuple):
    """The tokens of a request."""

    input_tokens: int = 0
    output_tokens: int = 0
    # Whether any part is an estimate.
    estimated: bool = False
    # Parts of the input that have prices of their own.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def plus(self, other: "TokenCounts") -> "TokenCounts":
        return TokenCounts(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )

    @classmethod
    def of(cls, usage: "UsageMetadata") -> "TokenCounts":
        details: dict[str, Any] = dict(usage.get("input_token_details") or {})
        # Where Anthropic counts by how long it keeps them, LangChain gives those counts instead of their sum.
        lifetimes = sum(count or 0 for name, count in details.items() if name.startswith("ephemeral"))
        read, written = details.get("cache_read") or 0, details.get("cache_creation") or lifetimes
        return cls(usage["input_tokens"], usage["output_tokens"], False, read, written)


class Spending(NamedTuple):
    input_tokens: int
    output_tokens: int
    estimated: bool
    # In US dollars, for the calls whose price was known.
    cost: Decimal | None
    unpriced_calls: int


class CostEstimate(NamedTuple):
    """What some work will take, to be shown before it begins."""

    input_tokens: int
    output_tokens: int
    paid: bool
    # In US dollars. None on a paid model whose price is not known.
    cost: Decimal | None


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


def is_paid(model: Model) -> bool:
    """Only a model that runs on this machine is known to be free. A hosted provider's at a local address is a gateway."""
    is_own_server = model.is_local and model.provider.id in OWN_SERVERS and not model.capabilities.price
    return not (model.is_builtin or is_own_server)


def require_cost_shown(model: Model, shown_for: str) -> None:
    """`shown_for` names the model whose estimate the user has seen, if any."""
    if shown_for and shown_for != str(model) and is_paid(model):
        raise Conflict(_("The model is now %(name)s. Look at its cost first.") % {"name": model})


def estimate_cost(model: Model, input_tokens: int, output_tokens: int) -> CostEstimate:
    """For tokens that are spread over requests of ordinary length."""
    if not is_paid(model):
        return CostEstimate(input_tokens, output_tokens, False, Decimal(0))
    count = input_tokens // ORDINARY_REQUEST + 1
    each = _cost(model, [TokenCounts(input_tokens // count, output_tokens // count)])
    return CostEstimate(input_tokens, output_tokens, True, None if each is None else each * count)


def out_of_tokens(user_id: UUID) -> str:
    """Why the user may spend no more for now, if so."""
    config = settings.CONFIG
    if not config.cocreate_rate_limits:
        return ""
    recent = Usage.objects.filter(user=user_id, created_at__gt=timezone.now() - timedelta(days=1))
    tokens = Sum(F("input_tokens") + F("output_tokens"), default=0)
    if (
        recent.exclude(model__startswith=BUILTIN.id).aggregate(all=tokens)["all"]
        < config.cocreate_daily_tokens
    ):
        return ""
    message = _(
        "The limit of %(most)s tokens for one user in 24 hours is reached. The studio's owner can raise it."
    )
    return message % {"most": f"{config.cocreate_daily_tokens:,}"}


async def check_allowance() -> None:
    """Before each call, since one run or job can make many."""
    user_id = (_payer.get() or {}).get("user_id")
    if user_id and settings.CONFIG.cocreate_rate_limits and (reason := await in_db(out_of_tokens, user_id)):
        raise ModelError(reason, Fault.SETUP)


async def record(model: Model, requests: Sequence[TokenCounts], *, background: bool) -> None:
    if (payer := _payer.get()) and any(map(any, requests)):
        row = Usage(model=str(model), background=background, **payer)
        row.input_tokens, row.output_tokens, row.estimated = reduce(TokenCounts.plus, requests)[:3]
        # A Stop must not cancel the record of what was spent before it.
        await asyncio.shield(in_db(_save, row, model, requests))


def _save(row: Usage, model: Model, requests: Sequence[TokenCounts]) -> None:
    row.cost = _cost(model, requests)
    try:
        row.save()
    except DatabaseError:
        # Not worth the answer that was just paid for.
        logger.exception("The usage of a model call was not recorded.")


def _cost(model: Model, requests: Sequence[TokenCounts]) -> Decimal | None:
    """Each request by itself, since a long one can have a higher price."""
    if not model.capabilities.price:
        return None
    from genai_prices import Usage as Counts

    prices, cost = model.capabilities.price.get_prices(timezone.now()), Decimal(0)
    for tokens in requests:
        counts = {name: count for name, count in tokens._asdict().items() if name.endswith("_tokens")}
        try:
            cost += prices.calc_price(Counts(**counts))["total_price"]
        except ValueError:
            # The server's counts contradict each other.
            return None
    return cost


def totals(**filters: Any) -> Spending:
    return _spending_of(Usage.objects.filter(**filters).aggregate(**SUMS))


def by_run(run_ids: Iterable[UUID]) -> dict[UUID, Spending]:
    """A run that took no tokens is left out."""
    rows: Iterable[Any] = Usage.objects.filter(run_id__in=run_ids).values("run_id").annotate(**SUMS)
    return {row["run_id"]: _spending_of(row) for row in rows}


def _spending_of(sums: dict[str, Any]) -> Spending:
    return Spending(sums["read"], sums["written"], sums["guesses"] > 0, sums["dollars"], sums["unpriced"])
