from uuid import UUID

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import get_language
from django.views.decorators.http import require_POST

from cocreate.db.rows import find
from cocreate.project_templates import actions
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.models import Project
from cocreate.web.http import SignedInRequest


def project_list(request: SignedInRequest) -> HttpResponse:
    if request.method == "POST":
        name, template = request.POST.get("name", ""), request.POST.get("template")
        return redirect(actions.start_project(user=request.user, name=name, template=template))
    status = request.GET.get("status", "")
    shown = status if status in Project.Status.values else Project.Status.ACTIVE
    templates = list(actions.templates_of(request.user))
    own_language = [each for each in templates if each.language in ("", get_language())]
    context = {
        "projects": projects_of(request.user, with_bin=True)
        .filter(status=shown)
        .annotate(role=F("memberships__role")),
        "shown": shown,
        "statuses": Project.Status.choices,
        "templates": own_language,
        "other_templates": [each for each in templates if each not in own_language],
    }
    return render(request, "projects/list.html", context)


@require_POST
def delete_template(request: SignedInRequest, template_id: UUID) -> HttpResponse:
    actions.delete_template(find(request.user.templates.all(), pk=template_id))
    return HttpResponse()


def template_form(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    return render(request, "projects/template_form.html", {"project": find_project(request.user, project_id)})
