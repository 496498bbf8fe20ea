"""The studio's windows for a batch, and its line above the list of documents."""

from uuid import UUID

from django.db.models import Case, Exists, OuterRef, Q, When
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.batches.actions import find_batch, report_on
from agents.batches.models import MAX_INSTRUCTION, Batch, BatchItem
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Suggestion
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest

MOST_LISTED = 5


def instruction_form(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    documents = documents_in(project).exclude(digest="").only("name", "kind", "project")
    context = {"project": project, "documents": documents, "longest": MAX_INSTRUCTION}
    return render(request, "batches/form.html", context)


def batch_window(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    report = report_on(find_batch(request.user, batch_id), request.user)
    return render(request, "batches/batch.html", {"report": report, "batch": report.batch})


def batch_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """An instruction stays until it is dismissed. Other work has a place of its own once it has gone well."""
    started = find_project(request.user, project_id).batches.exclude(status=Batch.Status.ESTIMATED)
    unsettled = BatchItem.objects.filter(batch=OuterRef("pk")).filter(
        ~Q(status=BatchItem.Status.DONE)
        | Q(left_out__gt=0)
        | Q(suggestions__status=Suggestion.Status.OPEN, document__binned=False)
    )
    listed = started.filter(Q(kind=Batch.Kind.INSTRUCTION) | Exists(unsettled))
    running_first = listed.order_by(Case(When(status=Batch.Status.RUNNING, then=0), default=1), "-created_at")
    reports = [report_on(each, request.user) for each in running_first[:MOST_LISTED]]
    return render(request, "batches/list.html", {"reports": reports})


urlpatterns = [
    path("projects/<uuid:project_id>/instruction", instruction_form, name="instruction-form"),
    path("projects/<uuid:project_id>/batches", batch_list, name="batches"),
    path("batches/<uuid:batch_id>", batch_window, name="batch"),
]
