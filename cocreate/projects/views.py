from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cocreate.accounts.models import MAX_SAMPLE_LENGTH, MAX_SAMPLES
from cocreate.db.rows import find
from cocreate.llm import usage
from cocreate.llm.selection import chosen_model
from cocreate.projects import actions, voice
from cocreate.projects.roles import OWNER
from cocreate.web.http import SignedInRequest


@require_POST
def update(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = actions.find_project(request.user, project_id, with_bin=True, role=OWNER)
    shown = project.status
    actions.update_project(project=project, name=request.POST.get("name"), status=request.POST.get("status"))
    return redirect(f"/?status={shown}")


def phase_form(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = actions.find_project(request.user, project_id)
    phase = find(project.phases.all(), pk=request.GET["phase"]) if "phase" in request.GET else None
    return render(request, "projects/phase_form.html", {"project": project, "phase": phase})


def personas(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The last entry is the form for a new one."""
    project = actions.find_project(request.user, project_id)
    return render(
        request, "projects/personas.html", {"project": project, "personas": [*project.personas.all(), None]}
    )


def profiles(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project, own = actions.find_project(request.user, project_id), list(request.user.creator_profiles.all())
    model = chosen_model()
    context = {
        "project": project,
        "choices": own,
        "profiles": [*((each, voice.listed_samples(each, model)) for each in own), (None, [])],
        "documents": project.documents.filter(binned=False).exclude(digest="").only("name", "project"),
        "most_samples": MAX_SAMPLES,
        "longest_sample": MAX_SAMPLE_LENGTH,
    }
    return render(request, "projects/profiles.html", context)


def token_usage(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = actions.find_project(request.user, project_id)
    whole = usage.totals(project_id=project.pk)
    rows = [
        (_("Replies, writing and reviews"), usage.totals(project_id=project.pk, run_id__isnull=False)),
        (_("Memory, titles and summaries"), usage.totals(project_id=project.pk, run_id__isnull=True)),
        (_("The whole project"), whole),
    ]
    return render(request, "projects/usage.html", {"rows": rows, "whole": whole})
