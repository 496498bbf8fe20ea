"""The studio's fragments about review."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from agents.review.judges import judges_of
from agents.review.reports import reports_on, with_changes
from cocreate.documents.actions import find_document
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest


def panel_choice(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    return render(
        request,
        "review/judge_picker.html",
        {"judges": judges_of(project), "personas": project.personas.all()},
    )


def judge_editor(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    return render(request, "review/judges.html", {"project": project, "judges": [*judges_of(project), None]})


def report_list(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    reports = list(reports_on(document, reader=request.user)[:30])
    context = {
        "document": document,
        "newest_version": document.versions.values_list("pk", flat=True).first(),
        "reports": with_changes(reports),
    }
    return render(request, "review/reports.html", context)
