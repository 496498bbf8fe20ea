"""The providers that the model page offers. Settings import this, so it needs nothing of Django's."""

import re
from dataclasses import dataclass, replace
from importlib.util import find_spec

# What a model is taken to manage when nothing is known about it.
SAFE_WINDOW = 8192
SAFE_OUTPUT = 4096
OPENAI_WIRE = "cocreate.llm.openai_compatible.OpenAIWire"


@dataclass(frozen=True)
class Provider:
    id: str
    label: str
    base_url: str = ""
    # Of several variables, the first that is set counts.
    key_variables: tuple[str, ...] = ()
    model: str = ""
    window: int = SAFE_WINDOW
    output_limit: int = SAFE_OUTPUT
    # Other models whose names start with one of these are taken to have a window of 128,000.
    families: tuple[str, ...] = ()
    address_variables: tuple[str, ...] = ()
    # The end of a pasted address that the provider's client adds by itself.
    own_path: str = ""
    sees: bool = False
    wire: str = OPENAI_WIRE
    # The module that the extra of the same name as the provider installs.
    needs: str = ""

    @property
    def is_installed(self) -> bool:
        return not self.needs or find_spec(self.needs) is not None

    def root_of(self, address: str) -> str:
        address = address.rstrip("/").removesuffix("/chat/completions")
        return re.sub(f"(?<!/)({self.own_path})$", "", address) if self.own_path else address

    def limits_of(self, name: str) -> tuple[int, int]:
        """The context window and the output limit."""
        if name == self.model:
            return self.window, self.output_limit
        return (128_000, 8192) if name.startswith(self.families) else (SAFE_WINDOW, SAFE_OUTPUT)


BUILTIN = Provider("builtin", "Built-in")
OPENAI = Provider(
    "openai",
    "OpenAI",
    "https://api.openai.com/v1",
    ("OPENAI_API_KEY",),
    "gpt-5.4-mini",
    272_000,
    32_768,
    ("gpt-4o", "gpt-4.", "gpt-5", "gpt-6", "o3", "o4"),
    address_variables=("OPENAI_BASE_URL",),
    sees=True,
)
AZURE = replace(
    OPENAI,
    id="azure",
    label="Azure",
    base_url="",
    key_variables=("AZURE_OPENAI_API_KEY",),
    address_variables=("AZURE_OPENAI_ENDPOINT",),
    own_path="/openai(/.*)?",
)
ENDPOINTS = [
    OPENAI,
    AZURE,
    Provider(
        "anthropic",
        "Anthropic",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        "claude-sonnet-5-5",
        1_000_000,
        32_768,
        ("claude-",),
        address_variables=("ANTHROPIC_BASE_URL",),
        own_path="/v1(/messages)?",
        sees=True,
        wire="cocreate.llm.wires.anthropic.AnthropicWire",
        needs="langchain_anthropic",
    ),
    Provider(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "gemini-3.8-flash",
        1_048_576,
        32_768,
        ("gemini-", "gemma-4"),
        address_variables=("GOOGLE_GEMINI_BASE_URL",),
        own_path="/v1(beta)?(/openai)?",
        sees=True,
        wire="cocreate.llm.wires.gemini.GeminiWire",
        needs="langchain_google_genai",
    ),
    Provider(
        "fireworks",
        "Fireworks",
        "https://api.fireworks.ai/inference",
        ("FIREWORKS_API_KEY",),
        "accounts/fireworks/models/deepseek-v4p1-flash",
        1_048_576,
        32_768,
        ("accounts/fireworks/",),
        address_variables=("FIREWORKS_BASE_URL", "FIREWORKS_API_BASE"),
        own_path="/v1",
        sees=True,
        wire="cocreate.llm.wires.fireworks.FireworksWire",
        needs="langchain_fireworks",
    ),
    Provider(
        "groq",
        "Groq",
        "https://api.groq.com",
        ("GROQ_API_KEY",),
        "openai/gpt-oss-120b",
        131_072,
        16_384,
        ("openai/gpt-oss", "qwen/qwen3", "llama-3"),
        address_variables=("GROQ_BASE_URL", "GROQ_API_BASE"),
        own_path="/openai/v1",
        wire="cocreate.llm.wires.groq.GroqWire",
        needs="langchain_groq",
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        "deepseek-v4-flash",
        1_000_000,
        32_768,
        ("deepseek-",),
    ),
    Provider(
        "qwen",
        "Qwen",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_API_KEY",),
        "qwen-plus",
        1_000_000,
        32_768,
        ("qwen-plus", "qwen-flash", "qwen3"),
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        ("OPENROUTER_API_KEY",),
        "openai/gpt-5.4-mini",
        272_000,
        32_768,
        ("openai/gpt-5", "openai/gpt-6", "anthropic/", "google/gemini"),
        sees=True,
    ),
    Provider(
        "ollama",
        "Ollama",
        "http://localhost:11434",
        ("OLLAMA_API_KEY",),
        "qwen3:8b",
        address_variables=("OLLAMA_HOST",),
        own_path="/v1|/api(/chat)?",
        wire="cocreate.llm.wires.ollama.OllamaWire",
    ),
    Provider(
        "compatible",
        "OpenAI-compatible",
        key_variables=("OPENAI_COMPATIBLE_API_KEY",),
        address_variables=("OPENAI_COMPATIBLE_BASE_URL",),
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
