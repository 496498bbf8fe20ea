"""The settings that users give, from the environment or `.env`. `.env.example` explains each."""

import io
import os
import re
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from dotenv import dotenv_values
from filelock import FileLock
from platformdirs import user_data_path
from pydantic import (
    AnyUrl,
    Field,
    HttpUrl,
    UrlConstraints,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cocreate.errors import StartupError
from cocreate.llm.providers import ENDPOINTS, split_model_name
from cocreate.text.plain import decode, describe_errors

SmtpUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtp+tls", "smtps"], host_required=True)]


def _provider_variables() -> dict[str, Any]:
    keys = {name.lower(): (str, "") for each in ENDPOINTS for name in each.key_variables}
    return keys | {
        name.lower(): (HttpUrl | None, None) for each in ENDPOINTS for name in each.address_variables
    }


if TYPE_CHECKING:
    ProviderConfig = BaseSettings
else:
    ProviderConfig = create_model("ProviderConfig", __base__=BaseSettings, **_provider_variables())


class Config(ProviderConfig):
    model_config = SettingsConfigDict(env_ignore_empty=True, str_strip_whitespace=True)

    cocreate_data_dir: Path = Field(default_factory=lambda: user_data_path("cocreate", appauthor=False))
    cocreate_models_dir: Path | None = None
    cocreate_model: str = ""
    cocreate_small_model: str = ""
    cocreate_context_window: int | None = Field(None, ge=4096)
    cocreate_output_limit: int | None = Field(None, ge=256)
    cocreate_model_timeout: float | None = Field(None, gt=0, allow_inf_nan=False)
    cocreate_model_sees: bool | None = None
    cocreate_model_needs_guidance: bool = False
    cocreate_small_model_needs_guidance: bool = False
    cocreate_secret_key: str = ""
    cocreate_public_url: HttpUrl | None = None
    cocreate_sign_up: Literal["closed", "oidc", "open"] = "closed"
    cocreate_oidc_issuer: HttpUrl | None = None
    cocreate_oidc_client_id: str = ""
    cocreate_oidc_client_secret: str = ""
    cocreate_oidc_name: str = "OpenID Connect"
    cocreate_smtp_url: SmtpUrl | None = None
    cocreate_mail_from: str = ""
    cocreate_rate_limits: bool = True
    cocreate_changes_per_minute: int = Field(1200, ge=1, le=10**9)
    cocreate_turns_per_minute: int = Field(120, ge=1, le=10**9)
    cocreate_runs_at_once: int = Field(10, ge=1)
    cocreate_daily_tokens: int = Field(10_000_000, ge=1)
    cocreate_cors_origins: Annotated[list[HttpUrl], NoDecode] = []
    openai_api_version: str = ""
    ollama_host: str = ""
    database_url: str = ""
    redis_url: str = ""
    cocreate_files_dir: Path | None = None
    cocreate_s3_bucket: str = ""
    cocreate_log_format: Literal["text", "json", "full"] = "text"
    cocreate_metrics_token: str = ""
    cocreate_drain_seconds: float = Field(60, ge=0, allow_inf_nan=False)
    cocreate_processes: int | None = Field(None, ge=1, le=64)
    cocreate_contact: str = ""
    exa_api_key: str = ""
    exa_base_url: HttpUrl | None = None
    searxng_url: HttpUrl | None = None

    @field_validator("cocreate_model", "cocreate_small_model")
    @classmethod
    def _known_provider(cls, value: str) -> str:
        if value:
            split_model_name(value)
        return value

    @model_validator(mode="after")
    def _whole_account_settings(self) -> Self:
        if (
            self.cocreate_oidc_client_id or self.cocreate_sign_up == "oidc"
        ) and not self.cocreate_oidc_issuer:
            raise ValueError("COCREATE_OIDC_ISSUER: OpenID Connect needs the provider's address")
        if self.cocreate_oidc_issuer and not self.cocreate_oidc_client_id:
            raise ValueError("COCREATE_OIDC_CLIENT_ID: OpenID Connect needs it")
        if self.cocreate_smtp_url and not self.cocreate_mail_from:
            raise ValueError("COCREATE_MAIL_FROM: mail needs a sender's address")
        return self

    @field_validator("cocreate_cors_origins", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("ollama_host")
    @classmethod
    def _as_address(cls, value: str) -> str:
        """Ollama's server reads this variable too, so it may be a bare host, or the address to listen on."""
        if value and "://" not in value:
            host = f"localhost{value}" if value.startswith(":") else value
            value = f"http://{host}" if re.search(r":\d+(/|$)", host) else f"http://{host}:11434"
        return re.sub(r"//(0\.0\.0\.0|\[::\])", "//localhost", value)

    @field_validator("cocreate_contact")
    @classmethod
    def _fits_a_header(cls, value: str) -> str:
        if not re.fullmatch("[ -~]*", value):
            raise ValueError("it must be an email or web address, in ASCII")
        return value

    @field_validator("database_url")
    @classmethod
    def _postgresql(cls, value: str) -> str:
        return _service_address(value, like="postgresql://user:password@host:5432/name", also="postgres")

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, value: str) -> str:
        return _service_address(value, like="redis://host:6379/0", also="rediss")

    @field_validator("cocreate_s3_bucket")
    @classmethod
    def _s3_installed(cls, value: str) -> str:
        if value and not find_spec("storages"):
            raise ValueError('S3 needs a package that is not installed; run: pip install "cocreate[s3]"')
        return value

    @property
    def processes(self) -> int:
        """The most that a busy server uses. A cluster has more servers instead, each with its share of connections."""
        return self.cocreate_processes or (1 if self.is_cluster else min(os.cpu_count() or 1, 4))

    @property
    def is_cluster(self) -> bool:
        return bool(self.database_url)

    @model_validator(mode="after")
    def _whole_cluster(self) -> Self:
        if self.database_url and not self.redis_url:
            raise ValueError(
                "REDIS_URL: with DATABASE_URL it is required, to carry events and jobs between processes"
            )
        if self.redis_url and not self.database_url:
            raise ValueError(
                "DATABASE_URL: with REDIS_URL it is required, since processes cannot share SQLite"
            )
        if self.is_cluster and not self.cocreate_secret_key:
            raise ValueError("COCREATE_SECRET_KEY: a cluster needs the same one in every process")
        return self

    @model_validator(mode="after")
    def _one_builtin(self) -> Self:
        named = [split_model_name(name) for name in (self.cocreate_model, self.cocreate_small_model) if name]
        if len({name for provider, name in named if provider.id == "builtin"}) > 1:
            raise ValueError("COCREATE_SMALL_MODEL: only one built-in model can run at a time")
        return self


def _service_address(value: str, *, like: str, also: str) -> str:
    """The refusal does not repeat the value, which holds a password."""
    with suppress(ValueError):
        address = urlsplit(value)
        if not value or (address.scheme in (urlsplit(like).scheme, also) and address.port != 0):
            return value
    raise ValueError(f"it must look like {like}, with any / # or ? in the password percent-encoded")


def origin_of(url: HttpUrl) -> str:
    """As a browser's Origin header gives it."""
    parts = urlsplit(str(url))
    return f"{parts.scheme}://{parts.netloc}"


def load_env_file(path: Path = Path(".env")) -> None:
    """Export the file's variables, since libraries read theirs from the environment, which wins."""
    if not path.is_file():
        return
    try:
        text = decode(path.read_bytes())
    except (OSError, UnicodeDecodeError) as error:
        raise StartupError(f"Cannot read {path}: {error}") from error
    for name, value in dotenv_values(stream=io.StringIO(text, newline=None)).items():
        if value and not os.environ.get(name.upper()):
            os.environ[name.upper()] = value


def read_config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        named = [{**each, "loc": [str(part).upper() for part in each["loc"]]} for each in error.errors()]
        raise StartupError(f"Bad setting {describe_errors(named)}") from error


def open_data_folder(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise StartupError(
            f"Cannot write to the data folder {folder}: {error.strerror}. Set COCREATE_DATA_DIR to another."
        ) from error
    return folder


def stored_secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
