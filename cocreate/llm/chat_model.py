"""A chat model and its capabilities. Callers read a capability, and never ask who the provider is."""

import re
from dataclasses import dataclass, field, fields, replace
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from django.conf import settings

from cocreate.llm.providers import BUILTIN, Provider

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

# What a model is taken to manage while nothing is known about it.
SAFE_WINDOW = 8192
SAFE_OUTPUT = 4096
# Some providers hold the whole cap against an account's credit or rate limit, so more is left to a setting.
USUAL_OUTPUT = 32_768
# OpenAI's tables and OpenRouter's list count 128,000 tokens that only an answer may use.
GPT_INPUT_LIMITS = {400_000: 272_000, 1_050_000: 922_000}

Source = Literal["setting", "server", "table", "unknown"]


@dataclass(frozen=True)
class Facts:
    """What one source says of a model. None is what it does not say."""

    window: int | None = None
    output_limit: int | None = None
    images: bool | None = None
    tools: bool | None = None
    # Where a smaller window was chosen to spare memory.
    largest_window: int | None = None
    price: "ModelInfo | None" = field(default=None, compare=False)


def first_known(*sources: Facts) -> Facts:
    def first(name: str) -> Any:
        return next((value for each in sources if (value := getattr(each, name)) is not None), None)

    return Facts(**{each.name: first(each.name) for each in fields(Facts)})


@dataclass(frozen=True)
class Capabilities:
    # In tokens.
    window: int
    output_limit: int
    images: bool = False
    tools: bool = True
    json_schema: bool = True
    temperature: bool = True
    # It has been seen to spend a small cap on reasoning.
    reasoning: bool = False
    calls_at_once: int = 8
    # A small model gets the aids in the `small_model` folders.
    needs_guidance: bool = False
    window_from: Source = "table"
    price: "ModelInfo | None" = field(default=None, compare=False)


@dataclass(frozen=True)
class Model:
    provider: Provider
    name: str
    capabilities: Capabilities
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    # The environment variables that the model and its key came from. Empty for saved ones.
    chosen_by: str = ""
    key_from: str = ""
    temperature: float | None = None
    # What the user set. The model for background work has no settings of its own, and shares the main one's.
    given: Facts = field(default_factory=Facts)
    shares_settings: bool = False

    def __str__(self) -> str:
        return f"{self.provider.id}:{self.name}" if self.name else self.provider.id

    @property
    def identity(self) -> "Model":
        """The key of what is cached or learned about a model, whatever settings a caller gives it."""
        return Model(self.provider, self.name, Capabilities(0, 0), self.base_url, self.api_key)

    @property
    def window(self) -> int:
        return self.capabilities.window

    @property
    def output_limit(self) -> int:
        return self.capabilities.output_limit

    @property
    def is_builtin(self) -> bool:
        return self.provider is BUILTIN

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def is_at_own_host(self) -> bool:
        return self.host == urlsplit(self.provider.base_url).hostname

    @property
    def window_is_unknown(self) -> bool:
        return self.capabilities.window_from == "unknown"

    @property
    def is_local(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.is_builtin or self.host == "localhost"

    @property
    def timeout(self) -> float:
        """Seconds that the model may stay silent."""
        return settings.CONFIG.cocreate_model_timeout or (900 if self.is_local else 120)

    @property
    def prompt_room(self) -> int:
        """The tokens that a prompt may take and still leave room for an ordinary answer."""
        return self.window - min(self.output_limit, self.window // 5)


def combined(model: Model, *, server: Facts, table: Facts) -> Capabilities:
    """The user's settings come first, then the server's answer, then the tables."""
    given, found = model.given, first_known(server, table)
    window, output_limit = found.window, found.output_limit
    if window and "gpt-" in model.name:
        window = GPT_INPUT_LIMITS.get(window, window)
    if model.shares_settings:
        # They were chosen for the main model, and this one may manage less.
        given = replace(
            given,
            window=_within(given.window, found.largest_window or window),
            output_limit=_within(given.output_limit, output_limit),
            images=False if found.images is False else given.images,
        )
    sources: dict[Source, int | None] = {"setting": given.window, "server": server.window, "table": window}
    output_limit = output_limit or (2 * SAFE_OUTPUT if window and window > 128_000 else SAFE_OUTPUT)
    window = given.window or window or SAFE_WINDOW
    return replace(
        model.capabilities,
        window=window,
        output_limit=given.output_limit or min(output_limit, USUAL_OUTPUT, max(window // 2, SAFE_OUTPUT)),
        images=bool(first_known(given, found, Facts(images=model.provider.sees)).images),
        tools=found.tools is not False,
        window_from=next((source for source, value in sources.items() if value), "unknown"),
        price=found.price,
    )


def _within(value: int | None, most: int | None) -> int | None:
    return min(value, most) if value and most else value


_learned: dict[Model, dict[str, Any]] = {}


def learn(model: Model, **shown: bool) -> None:
    """Keep what a call has shown of the model, for as long as this process runs."""
    _learned[model.identity] = _learned.get(model.identity, {}) | shown


def capabilities_now(model: Model) -> Capabilities:
    """With what was learned since the model was chosen, as in an earlier call of the same turn."""
    return replace(model.capabilities, **_learned.get(model.identity, {}))


def refuses_as_such(feature: str, complaint: str) -> bool:
    """Whether a server says that it lacks the feature, and not that one value or one schema is wrong."""
    lacks = r"(not|n't) support|unsupported|unrecognized|unknown (field|parameter|variant)"
    is_lacking = (
        r"(not|n't) (currently |yet )?(support|available|enabled|permitted)|unsupported|unavailable|deprecated"
        r"|only \S+ is allowed"
    )
    # A full stop or a colon after the feature's name leads on to a part of it, such as one keyword of a schema.
    pattern = (
        rf"({lacks})[^.]{{0,40}}({feature})|({feature})([^.:]{{0,30}}|: |: extra inputs are )({is_lacking})"
    )
    of_one_schema = re.search(r"invalid schema|schema (contains|field|keyword|feature)", complaint.lower())
    return bool(re.search(pattern, complaint, re.IGNORECASE)) and not of_one_schema
