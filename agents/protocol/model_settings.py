"""Which of the studio's models a client's `customModelName` and `modelConfig` mean."""

from pydantic import Field

from agents.protocol.schemas import Body, Json, parsed
from cocreate.errors import Refusal
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import available_models, model_named
from cocreate.llm.providers import PROVIDERS

# Where Open Canvas's name for a provider is not ours.
PROVIDER_IDS = {"azure_openai": "azure", "google-genai": "gemini"}
# It puts these before a model's name.
PREFIXES = {"azure/": "azure", "groq/": "groq", "ollama-": "ollama"}


class Temperature(Body):
    current: float | None = Field(None, ge=0, le=2)


class MaxTokens(Body):
    current: int | None = Field(None, ge=1)
    default: int | None = None

    @property
    def chosen(self) -> int | None:
        """Open Canvas sends a limit even if nobody has moved its slider, and that is too low for a long text."""
        return None if self.current == self.default else self.current


class ModelConfig(Body):
    provider: str = ""
    temperatureRange: Temperature = Temperature()
    maxTokens: MaxTokens = MaxTokens()


class RequestedModel(Body):
    customModelName: str = ""
    modelConfig: ModelConfig = ModelConfig()


def model_settings(configurable: Json) -> Json:
    """A conversation's fields, for one run.

    Open Canvas always names a model from its own list. If the studio has neither that nor its provider,
    the conversation's own model answers, with its own settings.
    """
    requested = parsed(RequestedModel, configurable)
    config = requested.modelConfig
    settings: Json = {
        "temperature": config.temperatureRange.current,
        "output_limit": config.maxTokens.chosen,
    }
    if requested.customModelName or config.provider:
        if not (
            model := _nearest(requested.customModelName, PROVIDER_IDS.get(config.provider, config.provider))
        ):
            return {}
        settings["model"] = str(model)
    return {name: value for name, value in settings.items() if value is not None}


def _nearest(name: str, provider: str) -> Model | None:
    if name.partition(":")[0] in PROVIDERS:
        try:
            return model_named(name)
        except ModelError as error:
            raise Refusal(str(error)) from error
    if prefix := next((each for each in PREFIXES if name.startswith(each)), None):
        name, provider = name.removeprefix(prefix), PREFIXES[prefix]

    def likeness(model: Model) -> tuple[bool, bool]:
        return bool(name) and name in (
            model.name,
            model.name.rpartition("/")[2],
        ), model.provider.id == provider

    return max(filter(lambda model: any(likeness(model)), available_models()), key=likeness, default=None)
