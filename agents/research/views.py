"""The page that sets the search engine and the addresses that may be read."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.research.engines import VARIABLES, chosen_engine, in_environment, search_with
from agents.research.forms import AllowanceForm, EngineForm, ExaForm, SearxngForm
from agents.research.models import EngineKind, SearchSettings
from agents.research.pages import Page, ResearchError
from cocreate.db.threads import in_db
from cocreate.errors import Forbidden
from cocreate.web.http import SignedInRequest

FORMS: dict[str, type[EngineForm]] = {form.kind: form for form in (ExaForm, SearxngForm)}
TEST_QUERY = "history of writing"


def _engine_form(request: SignedInRequest, *, bound: bool) -> EngineForm:
    if not request.user.is_staff:
        raise Forbidden(_("Only staff can set up web search."))
    saved, current = SearchSettings.load(), chosen_engine()
    usual = FORMS.get(current.kind if current else saved.engine, ExaForm)
    return FORMS.get(request.GET.get("engine", ""), usual)(request.POST if bound else None, saved)


def search_page(request: SignedInRequest) -> HttpResponse:
    action = request.POST.get("action")
    form = _engine_form(request, bound=action == "choose")
    allowance = AllowanceForm(
        request.POST if action == "allow" else None, initial={"allowed": form.saved.allowed}
    )
    if form.is_valid():
        return _save(request, _("The search engine is saved."), **form.changes)
    if allowance.is_valid():
        return _save(request, _("The allowed addresses are saved."), **allowance.cleaned_data)
    if action == "forget":
        return _save(request, _("The saved engine is removed."), engine="", exa_key=None, searxng_url="")
    context = {
        "kinds": list(EngineKind),
        "form": form,
        "allowance": allowance,
        "current": chosen_engine(),
        "variable": VARIABLES[form.kind] if in_environment(form.kind) else "",
    }
    return render(request, "research/settings.html", context)


def _save(request: SignedInRequest, notice: str, **fields: str | None) -> HttpResponse:
    SearchSettings.change(**fields)
    messages.success(request, notice)
    return redirect("search-settings")


@require_POST
async def test_search(request: SignedInRequest) -> HttpResponse:
    form = await in_db(_engine_form, request, bound=True)
    problems = [f"{field.label}: {error}" for field in form for error in field.errors]
    pages: list[Page] = []
    if not problems:
        try:
            pages = await search_with(form.engine, TEST_QUERY, most=1)
        except ResearchError as error:
            problems = [str(error)]
    context = {"problems": problems, "pages": pages, "query": TEST_QUERY}
    return await in_db(render, request, "research/settings_test.html", context)
