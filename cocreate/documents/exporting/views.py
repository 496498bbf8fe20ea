from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from cocreate.documents.exporting.options import settings_of
from cocreate.documents.models import ExportSettings
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest


def export_settings(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    context = {"project": project, "options": settings_of(project), "papers": ExportSettings.Paper.choices}
    return render(request, "files/export_settings.html", context)
