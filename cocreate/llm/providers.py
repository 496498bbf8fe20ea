"""The providers. An entry in ENDPOINTS gives one its tab, its variables and its prefix in COCREATE_MODEL.

Settings import this, so it needs nothing of Django's.
"""

import re
from dataclasses import dataclass, replace
from importlib.util import find_spec

CHAT_COMPLETIONS = "cocreate.llm.adapters.chat_completions.ChatCompletionsAdapter"


@dataclass(frozen=True)
class Provider:
    id: str
    label: str
    base_url: str = ""
    # The preset, and its limits.
    model: str = ""
    window: int | None = None
    output_limit: int | None = None
    # Where its own SDK has other variables than ID_API_KEY and ID_BASE_URL. The first that is set counts.
    key_names: tuple[str, ...] | None = None
    address_names: tuple[str, ...] | None = None
    # The end of a pasted address that the provider's client adds by itself.
    own_path: str = ""
    # Also taken for its other models, where nothing says otherwise.
    sees: bool = False
    # Where it lists its models, and how that request carries the key.
    models_path: str = "/models"
    key_header: str = "Authorization"
    headers: tuple[tuple[str, str], ...] = ()
    # Otherwise its own host is asked only about a model that the tables lack.
    lists_limits: bool = False
    # It loads a model with the window that a request names, as Ollama does.
    allocates_window: bool = False
    # The LangChain package whose model profiles are this provider's.
    profiles: str = ""
    adapter: str = CHAT_COMPLETIONS
    # The module that the extra of the same name as the provider installs.
    needs: str = ""

    @property
    def key_variables(self) -> tuple[str, ...]:
        return (f"{self.id.upper()}_API_KEY",) if self.key_names is None else self.key_names

    @property
    def address_variables(self) -> tuple[str, ...]:
        return (f"{self.id.upper()}_BASE_URL",) if self.address_names is None else self.address_names

    @property
    def is_installed(self) -> bool:
        return not self.needs or find_spec(self.needs) is not None

    def root_of(self, address: str) -> str:
        address = address.rstrip("/").removesuffix("/chat/completions")
        return re.sub(f"(?<!/)({self.own_path})$", "", address) if self.own_path else address


BUILTIN = Provider("builtin", "Built-in", key_names=(), address_names=())
OPENAI = Provider("openai", "OpenAI", "https://api.openai.com/v1", "gpt-5.4-mini", 272_000, 32_768, sees=True)
AZURE = replace(
    OPENAI,
    id="azure",
    label="Azure",
    base_url="",
    key_names=("AZURE_OPENAI_API_KEY",),
    address_names=("AZURE_OPENAI_ENDPOINT",),
    own_path="/openai(/.*)?",
    # A key can list the models on sale, but not the deployments that a request must name.
    models_path="",
)
ENDPOINTS = [
    OPENAI,
    AZURE,
    Provider(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com",
        "claude-sonnet-5-5",
        1_000_000,
        32_768,
        own_path="/v1(/messages)?",
        models_path="/v1/models?limit=1000",
        key_header="x-api-key",
        headers=(("anthropic-version", "2023-06-01"),),
        sees=True,
        adapter="cocreate.llm.adapters.anthropic.AnthropicAdapter",
        needs="langchain_anthropic",
    ),
    Provider(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com",
        "gemini-3.8-flash",
        1_048_576,
        32_768,
        key_names=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        address_names=("GOOGLE_GEMINI_BASE_URL",),
        own_path="/v1(beta)?(/openai)?",
        models_path="/v1beta/models?pageSize=1000",
        key_header="x-goog-api-key",
        profiles="langchain_google_genai",
        sees=True,
        adapter="cocreate.llm.adapters.gemini.GeminiAdapter",
        needs="langchain_google_genai",
    ),
    Provider(
        "fireworks",
        "Fireworks",
        "https://api.fireworks.ai/inference",
        "accounts/fireworks/models/deepseek-v4p1-flash",
        1_048_576,
        32_768,
        address_names=("FIREWORKS_BASE_URL", "FIREWORKS_API_BASE"),
        own_path="/v1",
        models_path="/v1/models",
        profiles="langchain_fireworks",
        sees=True,
        adapter="cocreate.llm.adapters.fireworks.FireworksAdapter",
        needs="langchain_fireworks",
    ),
    Provider(
        "groq",
        "Groq",
        "https://api.groq.com",
        "openai/gpt-oss-120b",
        131_072,
        16_384,
        address_names=("GROQ_BASE_URL", "GROQ_API_BASE"),
        own_path="/openai/v1",
        models_path="/openai/v1/models",
        profiles="langchain_groq",
        adapter="cocreate.llm.adapters.groq.GroqAdapter",
        needs="langchain_groq",
    ),
    Provider("deepseek", "DeepSeek", "https://api.deepseek.com", "deepseek-flash", 1_000_000, 32_768),
    Provider(
        "qwen",
        "Qwen",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "qwen-plus",
        1_000_000,
        32_768,
        key_names=("DASHSCOPE_API_KEY",),
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "openai/gpt-5.4-mini",
        272_000,
        32_768,
        lists_limits=True,
        sees=True,
    ),
    Provider(
        "ollama",
        "Ollama",
        "http://localhost:11434",
        "qwen3:8b",
        address_names=("OLLAMA_HOST",),
        own_path="/v1|/api(/chat)?",
        allocates_window=True,
        adapter="cocreate.llm.adapters.ollama.OllamaAdapter",
    ),
    Provider(
        "compatible",
        "OpenAI-compatible",
        key_names=("OPENAI_COMPATIBLE_API_KEY",),
        address_names=("OPENAI_COMPATIBLE_BASE_URL",),
    ),
]
PROVIDERS = {provider.id: provider for provider in [BUILTIN, *ENDPOINTS]}


def split_model_name(value: str) -> tuple[Provider, str]:
    """Read `provider:name`. The built-in model needs no name."""
    prefix, _, name = value.partition(":")
    provider = PROVIDERS.get(prefix.strip().lower())
    if provider is None or not (name.strip() or provider is BUILTIN):
        raise ValueError(
            f"write provider:name or builtin, not {value!r}; the providers are {', '.join(PROVIDERS)}"
        )
    return provider, name.strip()
