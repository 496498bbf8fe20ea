"""The studio's fragments for how documents hang together."""

import json
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from cocreate.documents.actions import documents_in, find_document
from cocreate.documents.files.attachments import find_attachment
from cocreate.documents.planning import outlines
from cocreate.documents.planning.briefs import prefetch_for_staleness, present_brief, staleness_of
from cocreate.documents.planning.outline_parser import parts_of, sections_of
from cocreate.documents.search import search_project
from cocreate.projects.actions import find_project
from cocreate.projects.phases import phases_in
from cocreate.web.http import SignedInRequest


def document_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    listed = documents_in(project).only(
        "project", "phase", "name", "kind", "digest", "brief", "basis", "word_goal"
    )
    documents, phases = prefetch_for_staleness(listed), list(phases_in(project))
    groups = []
    for phase in [*phases, None]:
        own = [each for each in documents if each.phase_id == (phase and phase.pk)]
        if phase or own or not phases:
            groups.append(
                (phase, [(each, staleness_of(each)) for each in own], sum(each.is_empty for each in own))
            )
    context = {
        "project": project,
        "groups": groups,
        "last_phase": phases[-1] if phases else None,
        "built_on": set(listed.values_list("builds_on", flat=True)),
        "binned": list(project.documents.filter(binned=True).only("name", "project")),
        "binned_phases": list(project.phases.filter(binned=True)),
    }
    return render(request, "documents/list.html", context)


def plan(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    # An outline whose parts belong in a phase that is still empty.
    target = outlines.phase_for_parts(document)
    awaited = target and not target.documents.filter(binned=False).exists()
    context = {
        "document": document,
        "sources": document.sources,
        "lag": (lag := staleness_of(document)),
        "brief": present_brief(document) if lag or document.is_empty else document.brief,
        "parts": awaited and parts_of(document.text),
    }
    return render(request, "documents/plan.html", context)


def brief_form(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    context = {
        "document": document,
        "sources": document.sources,
        "brief": present_brief(document),
        "others": documents_in(document.project).exclude(pk=document.pk).only("name", "project"),
        "phases": phases_in(document.project),
    }
    return render(request, "documents/brief_form.html", context)


def split_form(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    context = {
        "document": document,
        "parts": [
            (part, json.dumps({"name": part.name, "brief": part.brief}))
            for part in sections_of(document.text)
        ],
        "phases": phases_in(document.project),
        "chosen": outlines.phase_for_parts(document) or document.project.current_phase,
    }
    return render(request, "documents/split_form.html", context)


def passages(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project, query = find_project(request.user, project_id), request.GET.get("q", "").strip()
    found = search_project(project, query) if query else []
    return render(request, "documents/passages.html", {"passages": found, "query": query})


def attachment(request: SignedInRequest, attachment_id: UUID) -> HttpResponse:
    return render(
        request, "documents/attachment.html", {"attachment": find_attachment(request.user, attachment_id)}
    )
