"""The page that chooses the model."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cocreate.db.threads import in_db
from cocreate.errors import Forbidden
from cocreate.llm import model_choice, server_lookup
from cocreate.llm.builtin import shared_engine
from cocreate.llm.catalog_lookup import catalog_facts
from cocreate.llm.chat_model import Facts, Model, combined
from cocreate.llm.errors import ModelError, not_installed
from cocreate.llm.forms import BuiltinForm, EndpointForm
from cocreate.llm.model_choice import configured_model, model_of, saved_profile, with_capabilities
from cocreate.llm.providers import BUILTIN, PROVIDERS, Provider
from cocreate.web.http import SignedInRequest


def _form(request: SignedInRequest) -> tuple[Provider, BuiltinForm | EndpointForm]:
    if not request.user.is_staff:
        raise Forbidden(_("Only staff can choose the model."))
    current = configured_model()
    provider = PROVIDERS.get(request.GET.get("provider", ""), current.provider if current else BUILTIN)
    kind = BuiltinForm if provider is BUILTIN else EndpointForm
    form = kind(request.POST if request.method == "POST" else None, instance=saved_profile(provider))
    form.full_clean()
    return provider, form


def model_page(request: SignedInRequest) -> HttpResponse:
    provider, form = _form(request)
    if "remove" in request.POST:
        model_choice.remove_profile(provider)
        shared_engine.start_or_stop()
        messages.success(request, _("The saved settings are removed."))
        return redirect(f"{request.path}?provider={provider.id}")
    if form.is_valid() and provider.is_installed:
        only_save = "save" in request.POST
        (model_choice.save_profile if only_save else model_choice.choose)(form.instance)
        shared_engine.start_or_stop()
        messages.success(request, _("The model is saved."))
        stays = only_save or with_capabilities(model_of(form.instance)).window_is_unknown
        return redirect(f"{request.path}?provider={provider.id}" if stays else "projects")
    current = configured_model()
    context = {
        "providers": PROVIDERS.values(),
        "provider": provider,
        "form": form,
        "current": current,
        "others": [model for model in model_choice.available_models() if str(model) != str(current)],
        "is_saved": not form.instance._state.adding,
        "missing": "" if provider.is_installed else str(not_installed(provider)),
        "overridden": bool(settings.CONFIG.cocreate_model),
        "key_variable": model_choice.key_variable(provider),
        "gets_that_key": provider is not BUILTIN
        and model_choice.may_get_environments_key(provider, form.instance.base_url),
        "downloaded": provider is BUILTIN and shared_engine.engine.is_downloaded(form.instance.name),
    }
    return render(request, "llm/model.html", context)


def model_if_needed(request: SignedInRequest) -> HttpResponse:
    return redirect("projects" if configured_model() else "model")


@require_POST
async def known_models(request: SignedInRequest) -> HttpResponse:
    """What is known of the models that the form names, and of the others on their server."""
    provider, form = await in_db(_form, request)
    profile = form.instance
    profile.name = form.cleaned_data.get("name", "")
    model = model_of(profile)
    context: dict[str, Any] = {"provider": provider}
    # A key may be typed before the address that it is for, so it goes out only once the user asks for the list.
    if "list" in request.POST or request.POST.get("key_is_for") == model.base_url:
        context["key_is_for"] = model.base_url
    served: dict[str, Facts] = {}
    if "base_url" in form.errors or "key" in form.errors or not server_lookup.can_ask(model):
        context["problem"] = _("Enter the address and the key first.") if "list" in request.POST else ""
    elif "key_is_for" in context or not form.cleaned_data.get("key"):
        try:
            served = await server_lookup.list_models(model, seconds=2 * settings.MODEL_LOOKUP_SECONDS)
        except server_lookup.LookupFailed as error:
            context["problem"] = _("The server gave no list (%(cause)s).") % {"cause": error}
    named = [model_of(profile, small=small) for small in (False, True)[: 1 + bool(profile.small_name)]]
    listed = [replace(model, name=name, given=Facts()) for name in sorted(served)]
    context["models"] = await in_db(_described, [each for each in named if each.name], served)
    context["listed"] = await in_db(_described, listed, served)
    context["largest_window"] = server_lookup.facts_of(model, served).largest_window
    return await in_db(render, request, "llm/model_details.html", context)


def _described(models: list[Model], served: dict[str, Facts]) -> list[Model]:
    return [
        replace(
            each,
            capabilities=combined(
                each, server=server_lookup.facts_of(each, served), table=catalog_facts(each)
            ),
        )
        for each in models
    ]


@require_POST
async def test_model(request: SignedInRequest) -> HttpResponse:
    from cocreate.llm.probe import probe, probe_background

    form = (await in_db(_form, request))[1]
    problems = [f"{field.label}: {error}" for field in form for error in field.errors]
    calls_tools, has_small = False, bool(form.instance.small_name)
    if not problems:
        try:
            calls_tools = await probe(await in_db(with_capabilities, model_of(form.instance)))
            if has_small:
                await probe_background(await in_db(with_capabilities, model_of(form.instance, small=True)))
        except ModelError as error:
            problems = [str(error)]
    context = {"problems": problems, "calls_tools": calls_tools, "has_small": has_small}
    return await in_db(render, request, "llm/test_result.html", context)


def model_status(request: SignedInRequest) -> HttpResponse:
    """A notice for as long as the model cannot answer, or its window is not known."""
    if request.method == "POST" and request.user.is_staff:
        shared_engine.start_or_stop()
    status = shared_engine.engine.status()
    context = {
        "model": configured_model(),
        "state": status.state,
        "progress": shared_engine.describe(status),
        # A notice of progress replaces itself every second, and would leave one of these behind each time.
        "unknown": model_choice.with_unknown_windows() if status.state in ("ready", "absent") else [],
    }
    return render(request, "llm/status.html", context)
