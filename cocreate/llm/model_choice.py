"""Which model to call. The default is COCREATE_MODEL, else the active profile, else OPENAI_API_KEY's preset."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import HttpUrl

from cocreate.db.prepared import prepared
from cocreate.db.threads import in_db
from cocreate.jobs.queue import GiveUp, Pause, resume_paused
from cocreate.llm import server_lookup
from cocreate.llm.builtin.engine import CONTEXT_WINDOW
from cocreate.llm.catalog_lookup import catalog_facts
from cocreate.llm.chat_model import SAFE_OUTPUT, SAFE_WINDOW, Capabilities, Facts, Model, combined
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.models import ModelProfile
from cocreate.llm.providers import BUILTIN, ENDPOINTS, OPENAI, PROVIDERS, Provider, split_model_name
from cocreate.llm.usage import charged_to

# It has one slot for replies, and calls that queued for it could time out.
BUILTIN_CAPABILITIES = Capabilities(CONTEXT_WINDOW, CONTEXT_WINDOW // 2, calls_at_once=1, needs_guidance=True)


def _first_set(variables: tuple[str, ...]) -> tuple[str, str]:
    """The name and value of the first of these variables that has one."""
    values = ((name, getattr(settings.CONFIG, name.lower())) for name in variables)
    return next(((name, str(value)) for name, value in values if value), ("", ""))


def key_variable(provider: Provider) -> str:
    """The variable that holds the provider's key, if any does."""
    return _first_set(provider.key_variables)[0]


def usual_address(provider: Provider) -> str:
    return provider.root_of(_first_set(provider.address_variables)[1] or provider.base_url)


def _site_and_path(address: str) -> tuple[tuple[object, ...], str] | None:
    try:
        url = HttpUrl(address)
    except ValueError:
        return None
    return (url.scheme, url.host, url.port), (url.path or "").rstrip("/")


def may_get_environments_key(provider: Provider, address: str) -> bool:
    """The provider's own host may. Of any other the path counts too, since a gateway's can name a customer."""
    asked, own = _site_and_path(provider.root_of(address)), _site_and_path(provider.base_url)
    if asked is None:
        return False
    return asked == _site_and_path(usual_address(provider)) or (own is not None and asked[0] == own[0])


def model_of(profile: ModelProfile, *, small: bool = False) -> Model:
    """As it was set up, before `with_capabilities`. With `small`, its model for background work."""
    small = small and bool(profile.small_name)
    provider = PROVIDERS[profile.provider]
    if provider is BUILTIN:
        return Model(provider, profile.name, BUILTIN_CAPABILITIES)
    key_from, key = "", "" if profile.key_is_unreadable else profile.api_key or ""
    if not key and may_get_environments_key(provider, profile.base_url):
        key_from, key = _first_set(provider.key_variables)
    return Model(
        provider,
        profile.small_name if small else profile.name,
        Capabilities(
            SAFE_WINDOW,
            SAFE_OUTPUT,
            window_from="unknown",
            needs_guidance=profile.small_needs_guidance if small else profile.needs_guidance,
        ),
        base_url=provider.root_of(profile.base_url),
        api_key=key,
        key_from=key_from,
        given=Facts(profile.window, profile.output_limit, profile.sees),
        shares_settings=small,
    )


def with_capabilities(model: Model, *, ask_server: bool = True) -> Model:
    """With all that is known of it. The first time, this may wait a few seconds for its server."""
    if model.is_builtin:
        return model
    table = catalog_facts(model)
    tables_suffice = table.window and model.is_at_own_host and not model.provider.lists_limits
    if ask_server and not tables_suffice and server_lookup.can_ask(model):
        # On SQLite, every other writer would wait too.
        server_lookup.ask_server(model, wait=not connection.in_atomic_block)
    return replace(model, capabilities=combined(model, server=server_lookup.cached_facts(model), table=table))


def _preset(provider: Provider, name: str) -> ModelProfile:
    return ModelProfile(provider=provider.id, name=name, base_url=usual_address(provider))


def _from_environment(value: str, variable: str, *, small: bool = False) -> Model:
    config, profile = settings.CONFIG, _preset(*split_model_name(value))
    guided = config.cocreate_small_model_needs_guidance if small else config.cocreate_model_needs_guidance
    profile.needs_guidance, profile.sees = guided, config.cocreate_model_sees
    profile.window, profile.output_limit = config.cocreate_context_window, config.cocreate_output_limit
    return replace(model_of(profile), chosen_by=variable, shares_settings=small)


@prepared
def _active_profiles() -> QuerySet[ModelProfile]:
    return ModelProfile.objects.filter(active=True)


def configured_model(*, small: bool = False) -> Model | None:
    """For a caller that needs to know only which it is. Nothing is looked up."""
    config = settings.CONFIG
    if small and config.cocreate_small_model:
        return _from_environment(config.cocreate_small_model, "COCREATE_SMALL_MODEL", small=True)
    if config.cocreate_model:
        return _from_environment(config.cocreate_model, "COCREATE_MODEL")
    if active := _active_profiles():
        return model_of(active[0], small=small)
    if key_variable(OPENAI):
        return _from_environment(f"openai:{OPENAI.model}", "OPENAI_API_KEY")
    return None


def chosen_model(*, small: bool = False) -> Model | None:
    model = configured_model(small=small)
    return with_capabilities(model) if model else None


def with_unknown_windows() -> list[Model]:
    """Those of the main model and the one for background work that the studio must ask about."""
    models = {str(model): model for small in (True, False) if (model := configured_model(small=small))}
    # The tables take memory, so they wait for a model's first use unless the answer depends on them.
    doubtful = (
        model
        for model in models.values()
        if not (model.given.window or (model.provider.window and model.name == model.provider.model))
    )
    return [model for model in map(with_capabilities, doubtful) if model.window_is_unknown]


def require_model(*, small: bool = False) -> Model:
    if model := chosen_model(small=small):
        return model
    raise ModelError(_("No model is chosen yet. The studio's owner can choose one under Model."), Fault.SETUP)


def available_models() -> list[Model]:
    """The default first, then every other model that is set up. No server is asked."""
    found = [model] if (model := configured_model()) else []
    profiles = list(ModelProfile.objects.order_by("created_at"))
    for profile in profiles:
        model = model_of(profile)
        # Only one built-in model can run at a time.
        if not (model.is_builtin and any(each.is_builtin for each in found)):
            found += [model, model_of(profile, small=True)]
    if (small := configured_model(small=True)) and not small.is_builtin:
        found.append(small)
    saved = {profile.provider for profile in profiles}
    for provider in ENDPOINTS:
        if provider.id not in saved and key_variable(provider) and provider.model and usual_address(provider):
            found.append(model_of(_preset(provider, provider.model)))
    by_name: dict[str, Model] = {}
    for model in found:
        by_name.setdefault(str(model), model)
    return [with_capabilities(model, ask_server=False) for model in by_name.values()]


def model_named(name: str, *, temperature: float | None = None, output_limit: int | None = None) -> Model:
    """One of the available models, or for no name the default. `output_limit` can only lower its own."""
    models = available_models() if name else []
    model = next((each for each in models if str(each) == name), None) if models else require_model()
    if model is None:
        message = _("The model “%(name)s” is not set up. Choose one of these: %(choices)s.")
        raise ModelError(message % {"name": name, "choices": ", ".join(map(str, models))}, Fault.SETUP)
    model = with_capabilities(model) if models else model
    limit = min(model.output_limit, output_limit or model.output_limit)
    return replace(
        model, temperature=temperature, capabilities=replace(model.capabilities, output_limit=limit)
    )


def saved_profile(provider: Provider) -> ModelProfile:
    """What was saved for the provider, or else its preset."""
    return ModelProfile.objects.filter(provider=provider.id).first() or _preset(provider, provider.model)


@transaction.atomic
def save_profile(profile: ModelProfile) -> None:
    """Offer its models, and leave the default as it is."""
    profile.save()
    for small in (False, True):
        server_lookup.forget(model_of(profile, small=small))
    resume_paused()


@transaction.atomic
def choose(profile: ModelProfile) -> None:
    ModelProfile.objects.filter(active=True).update(active=False)
    profile.active = True
    save_profile(profile)


def remove_profile(provider: Provider) -> None:
    ModelProfile.objects.filter(provider=provider.id).delete()


@asynccontextmanager
async def model_for_job(user_id: UUID | None, project_id: UUID | None) -> AsyncIterator[Model]:
    """Its calls are charged to the user and the project, and its failures tell the job whether to try again."""
    try:
        with charged_to(user_id=user_id, project_id=project_id):
            yield await in_db(require_model, small=True)
    except ModelError as error:
        if error.fault is Fault.SETUP:
            raise Pause(str(error)) from error
        if error.fault is Fault.FILTERED:
            raise GiveUp(str(error)) from error
        raise
