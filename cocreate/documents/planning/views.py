"""The studio's fragments for how documents hang together."""

import json
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from cocreate.documents.actions import documents_in, find_document
from cocreate.documents.chapters.actions import SHORTEST_CHAPTER, are_written_out, previews_of
from cocreate.documents.chapters.detection import chapters_of
from cocreate.documents.files.attachments import find_attachment
from cocreate.documents.models import Document
from cocreate.documents.planning import outlines
from cocreate.documents.planning.briefs import prefetch_for_staleness, present_brief, staleness_of
from cocreate.documents.planning.outline_parser import parts_of, sections_of
from cocreate.documents.search import search_project
from cocreate.projects.actions import find_project
from cocreate.projects.phases import phases_in
from cocreate.text.counts import count_words
from cocreate.text.wrapping import wrap_width
from cocreate.web.http import SignedInRequest

# In words.
LONG_TEXT = 10_000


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
        "chapters": (chapters := _chapters_to_offer(document)),
        # Only as it was imported. Afterwards its line breaks are the writer's.
        "is_wrapped": document.revision == 1 and not document.is_code and wrap_width(document.text),
        "parts": awaited and not chapters and parts_of(document.text),
    }
    return render(request, "documents/plan.html", context)


def _chapters_to_offer(document: Document) -> int:
    """How many a text has that is too long for one page."""
    start = document.text[: 10 * LONG_TEXT]
    if document.is_code or len(start) < LONG_TEXT or count_words(start) < LONG_TEXT:
        return 0
    chapters = len(chapters_of(document.text))
    return chapters if chapters and len(document.text) / chapters > SHORTEST_CHAPTER else 0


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
    """For a text whose parts have bodies, the form that keeps those."""
    document = find_document(request.user, document_id)
    chapters, asked = previews_of(document.text), request.GET.get("keep_text")
    keeps = asked == "true" if asked else are_written_out(chapters) or not sections_of(document.text)
    if chapters and keeps:
        about = {
            "document": document,
            "chapters": [(each, json.dumps({"name": each.name})) for each in chapters],
            "phases": phases_in(document.project),
            "is_in_no_phase": not document.phase_id,
            "is_wrapped": wrap_width(document.text),
            "has_plain_lines": any(each.is_plain for each in chapters),
        }
        return render(request, "manuscript/split_form.html", about)
    context = {
        "document": document,
        "has_chapters": bool(chapters),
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
