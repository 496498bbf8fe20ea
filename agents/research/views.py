"""The panels of a project's sources and of a document's citations, and the page of web search settings."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.research.addresses import is_web_address
from agents.research.catalogue import catalogue_of
from agents.research.citation_report import cited_sentences
from agents.research.engines import VARIABLES, chosen_engine, in_environment, search_with
from agents.research.forms import AllowListForm, ContactForm, EngineForm, ExaForm, SearxngForm
from agents.research.http_client import contact_of
from agents.research.models import CitationCheck, EngineKind, SearchSettings
from agents.research.pages import Page, ResearchError
from agents.research.sources import sources_in
from cocreate.db.threads import in_db
from cocreate.documents.actions import find_document
from cocreate.documents.files.attachments import attachments_in, attachments_of
from cocreate.errors import Forbidden
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest
from modes.actions import find_mode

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
    allow_list = AllowListForm(
        request.POST if action == "allow" else None, initial={"allowed": form.saved.allowed}
    )
    contact = contact_of(form.saved)
    # The user's own address is only offered. It has a form of its own, so that no other button saves it.
    contact_form = ContactForm(
        request.POST if action == "contact" else None,
        initial={"contact": form.saved.contact if contact else request.user.email},
    )
    if form.is_valid():
        return _save(request, _("The search engine is saved."), **form.changes)
    if allow_list.is_valid():
        return _save(request, _("The allowed addresses are saved."), **allow_list.cleaned_data)
    if contact_form.is_valid():
        return _save(request, _("The contact is saved."), **contact_form.cleaned_data)
    if action == "forget":
        return _save(request, _("The saved engine is removed."), engine="", exa_key=None, searxng_url="")
    context = {
        "kinds": list(EngineKind),
        "form": form,
        "allow_list": allow_list,
        "contact": contact,
        "contact_form": contact_form,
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


def source_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The studio's panel with what was fetched and attached, the newest first."""
    project = find_project(request.user, project_id)
    context = {
        "sources": sources_in(project).defer("text").annotate(opening=Left("text", 200)).reverse(),
        "attachments": attachments_of(request.user, [project]).defer("text").reverse(),
        "engine": chosen_engine() is not None,
        "contact": contact_of(SearchSettings.load()),
    }
    return render(request, "research/sources.html", context)


def citation_report(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    """What needs the writer's attention comes first."""
    document, verdicts = find_document(request.user, document_id), CitationCheck.Verdict
    order = [verdicts.CONTRADICTED, verdicts.UNSUPPORTED, verdicts.MISQUOTED, verdicts.PARTLY]
    order += [verdicts.UNAVAILABLE, verdicts.UNCHECKED, verdicts.SUPPORTED]
    cited = sorted(cited_sentences(document), key=lambda each: order.index(each.verdict))
    counts = Counter(each.verdict for each in cited)
    context = {
        "document": document,
        "cited": [(each, is_web_address(each.evidence.url)) for each in cited],
        "has_results": any(each.findings for each in cited),
        "supported": counts[verdicts.SUPPORTED],
        "unchecked": counts[verdicts.UNCHECKED],
    }
    return render(request, "research/citations.html", context)


def mentionable(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """What the message box offers after an @, besides the documents."""
    project, mode = find_project(request.user, project_id), find_mode(request.user, request.GET.get("mode"))
    conversation = project.conversations.filter(user=request.user, mode=mode, current=True).first()
    context = {
        "sources": [each for each in catalogue_of(project.pk) if each.number],
        "attachments": attachments_in(project, conversation.pk if conversation else None).only("name"),
    }
    return render(request, "research/mentionable.html", context)


urlpatterns = [
    path("projects/<uuid:project_id>/sources", source_list, name="sources"),
    path("projects/<uuid:project_id>/mentionable", mentionable, name="mentionable-sources"),
    path("documents/<uuid:document_id>/citation-checks", citation_report),
    path("settings/search", search_page, name="search-settings"),
    path("settings/search/test", test_search, name="test-search"),
]
