"""The page that chooses the model."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cocreate.db import in_db
from cocreate.errors import Forbidden
from cocreate.llm import choice, local
from cocreate.llm.choice import chosen_model, model_of, saved_profile
from cocreate.llm.errors import ModelError, not_installed
from cocreate.llm.forms import BuiltinForm, EndpointForm
from cocreate.llm.providers import BUILTIN, PROVIDERS, Provider
from cocreate.web import SignedInRequest


def _form(request: SignedInRequest) -> tuple[Provider, BuiltinForm | EndpointForm]:
    if not request.user.is_staff:
        raise Forbidden(_("Only staff can choose the model."))
    current = chosen_model()
    provider = PROVIDERS.get(request.GET.get("provider", ""), current.provider if current else BUILTIN)
    kind = BuiltinForm if provider is BUILTIN else EndpointForm
    form = kind(request.POST if request.method == "POST" else None, instance=saved_profile(provider))
    form.full_clean()
    return provider, form


def model_page(request: SignedInRequest) -> HttpResponse:
    provider, form = _form(request)
    if "remove" in request.POST:
        choice.remove_profile(provider)
        local.follow_choice()
        messages.success(request, _("The saved settings are removed."))
        return redirect(f"{request.path}?provider={provider.id}")
    if form.is_valid() and provider.is_installed:
        only_save = "save" in request.POST
        (choice.save_profile if only_save else choice.choose)(form.instance)
        local.follow_choice()
        messages.success(request, _("The model is saved."))
        return redirect(f"{request.path}?provider={provider.id}" if only_save else "projects")
    current = chosen_model()
    context = {
        "providers": PROVIDERS.values(),
        "provider": provider,
        "form": form,
        "current": current,
        "others": [model for model in choice.available_models() if model != current],
        "is_saved": not form.instance._state.adding,
        "missing": "" if provider.is_installed else str(not_installed(provider)),
        "overridden": bool(settings.CONFIG.cocreate_model),
        "key_variable": choice.key_variable(provider),
        "gets_that_key": choice.may_get_environments_key(provider, form.instance.base_url),
        "downloaded": provider is BUILTIN and local.engine.is_downloaded(form.instance.name),
    }
    return render(request, "llm/model.html", context)


def model_if_needed(request: SignedInRequest) -> HttpResponse:
    return redirect("projects" if chosen_model() else "model")


@require_POST
async def test_model(request: SignedInRequest) -> HttpResponse:
    from cocreate.llm.probe import probe, probe_background

    form = (await in_db(_form, request))[1]
    problems = [f"{field.label}: {error}" for field in form for error in field.errors]
    calls_tools, has_small = False, bool(form.instance.small_name)
    if not problems:
        try:
            calls_tools = await probe(model_of(form.instance))
            if has_small:
                await probe_background(model_of(form.instance, small=True))
        except ModelError as error:
            problems = [str(error)]
    context = {"problems": problems, "calls_tools": calls_tools, "has_small": has_small}
    return await in_db(render, request, "llm/test_result.html", context)


def model_status(request: SignedInRequest) -> HttpResponse:
    """A notice for as long as the model cannot answer."""
    if request.method == "POST" and request.user.is_staff:
        local.follow_choice()
    status = local.engine.status()
    context = {"model": chosen_model(), "state": status.state, "progress": local.describe(status)}
    return render(request, "llm/status.html", context)
