"""Looks a model's limits and price up in LangChain's model profiles and genai-prices, without the network."""

import re
import runpy
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cocreate.llm.chat_model import Facts, Model, first_known

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# Models that nobody can run for themselves, so their limits hold behind any gateway, whatever prefix it adds.
CLOSED = re.compile(r"(?:^|^databricks-|^azure-|[/.])((claude|gemini|grok|gpt(?!-oss)|o\d)\b.*)")
# For those that LangChain has dropped: the price list has no output limits, and takes a chat model for its namesake.
FAMILIES = {
    r"gpt-5.*-chat": Facts(128_000, 16_384),
    r"claude-[a-z]+-[4-9]|gpt-[5-9]|o\d|gemini-(2\.5|[3-9])": Facts(output_limit=32_000),
}
MAKERS_PROFILES = {
    "claude": "langchain_anthropic",
    "gemini": "langchain_google_genai",
    "gpt": "langchain_openai",
}


def catalog_facts(model: Model) -> Facts:
    return _facts(model.identity)


@lru_cache(maxsize=256)
def _facts(model: Model) -> Facts:
    provider, name = model.provider, model.name.lower()
    if provider.allocates_window:
        return Facts()
    found = [Facts(provider.window, provider.output_limit, provider.sees)] if name == provider.model else []
    closed = CLOSED.search(name)
    if closed and (package := MAKERS_PROFILES.get(closed[2])):
        found.append(_profile(package, closed[1]))
    if closed:
        found += [facts for family, facts in FAMILIES.items() if re.match(family, closed[1])]
    # Whoever serves open weights chooses the window, so a table cannot know that of a server of one's own.
    is_hosted = model.base_url.startswith("https:") and not model.is_local
    if is_hosted:
        found += [_profile(provider.profiles, name), _price_list(name, address=model.base_url)]
    if closed:
        # LangChain drops older models, and the price list does not speak of images.
        found += [_price_list(closed[1]), Facts(images=closed[2] in ("claude", "gemini") or None)]
    elif is_hosted and not first_known(*found).window:
        # What it costs is up to the seller.
        found += [replace(_price_list(name), price=None), _at_openrouter(name)]
    return first_known(*found)


@cache
def _profiles(package: str) -> dict[str, dict[str, Any]]:
    """Read from the file, since importing the package around it takes seconds."""
    if package and (spec := find_spec(package)) and spec.origin:
        with suppress(OSError, KeyError):
            return dict(runpy.run_path(str(Path(spec.origin).parent / "data/_profiles.py"))["_PROFILES"])
    return {}


def _profile(package: str, name: str) -> Facts:
    profile = _profiles(package).get(name, {})
    window, output_limit = profile.get("max_input_tokens"), profile.get("max_output_tokens")
    return Facts(window or None, output_limit or None, profile.get("image_inputs"))


def _price_list(name: str, *, address: str | None = None) -> Facts:
    """The entry of the seller at this address, or else of the model's maker."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        entry = get_snapshot().find_provider_model(name, None, None, address)[1]
    except LookupError:
        return Facts()
    return Facts(entry.context_window, price=entry if entry.prices != [] else None)


def _at_openrouter(name: str) -> Facts:
    """Its list has the models of makers that have none of their own, such as Qwen's."""
    from genai_prices.data_snapshot import get_snapshot

    ending = "/" + name.rpartition("/")[2]
    entries = get_snapshot().find_provider(None, "openrouter", None).models
    return Facts(next((entry.context_window for entry in entries if entry.id.endswith(ending)), None))


def price_of(name: str, **per_million: Decimal) -> "ModelInfo":
    """A server's own prices, in the table's form."""
    from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice

    return ModelInfo(name, ClauseEquals(name), prices=ModelPrice(**per_million))
