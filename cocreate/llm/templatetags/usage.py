from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django import template
from django.utils import timezone

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

register = template.Library()


@register.filter
def dollars(amount: Decimal) -> str:
    """A turn often costs less than a cent."""
    if 0 < amount < Decimal("0.0001"):
        return "< US$0.0001"
    return f"US${amount:,.4f}" if 0 < amount < Decimal("0.1") else f"US${amount:,.2f}"


@register.filter
def rates(price: "ModelInfo | None") -> str:
    """For a million tokens read and written, in a request of ordinary length."""
    prices = price.get_prices(timezone.now()) if price else None
    found: list[Any] = [getattr(prices, name, None) for name in ("input_mtok", "output_mtok")]
    return "" if None in found else " / ".join(dollars(getattr(each, "base", each)) for each in found)
