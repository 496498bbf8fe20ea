from uuid import UUID

from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render

from agents.research.engines import chosen_engine
from agents.research.sources import sources_in
from cocreate.documents.files.attachments import attachments_of
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest


def source_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The studio's panel with what was fetched and attached, the newest first."""
    project = find_project(request.user, project_id)
    context = {
        "sources": sources_in(project).defer("text").annotate(opening=Left("text", 200)).reverse(),
        "attachments": attachments_of(request.user, [project]).defer("text").reverse(),
        "engine": chosen_engine() is not None,
    }
    return render(request, "research/sources.html", context)
