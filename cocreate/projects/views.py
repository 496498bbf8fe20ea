"""The studio's windows for a project's settings and members, and the page of an invitation."""

from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from cocreate.accounts.models import MAX_SAMPLE_LENGTH, MAX_SAMPLES
from cocreate.accounts.oidc import provider_name
from cocreate.accounts.sign_up import INVITATION, may_sign_up
from cocreate.db.rows import find
from cocreate.errors import Refusal
from cocreate.llm import usage
from cocreate.llm.model_choice import chosen_model
from cocreate.projects import actions, members, voice
from cocreate.projects.roles import OWNER, Role, role_in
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


@never_cache
def sharing(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The studio's window of members. A POST makes an invitation, and shows its link."""
    project, made, link = actions.find_project(request.user, project_id), None, ""
    if request.method == "POST":
        if (role := request.POST.get("role")) not in Role.values:
            raise Refusal(_("A member is an owner, an editor or a viewer."))
        made, secret = members.invite(user=request.user, project=project, role=Role(role))
        link = members.invitation_link(secret, site=request.build_absolute_uri("/"))
    is_owner = role_in(request.user, project.pk) == OWNER
    context = {
        "project": project,
        "members": members.members_of(project),
        "roles": Role.choices,
        "is_owner": is_owner,
        "invitations": members.open_invitations().filter(project=project) if is_owner else [],
        "made": made,
        "link": link,
        "is_local": members.is_for_this_machine_only(link),
        "admits_newcomers": request.user.is_staff or settings.CONFIG.cocreate_sign_up != "closed",
    }
    return render(request, "projects/sharing.html", context)


def sharing_note(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """What the composer says about who will learn what."""
    memberships = actions.find_project(request.user, project_id).memberships
    context = {"member": find(memberships.all(), user=request.user), "is_shared": memberships.count() > 1}
    return render(request, "projects/sharing_note.html", context)


@never_cache
@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST accepts, since mail programs and chats fetch links to preview them."""
    user, invitation = request.user, members.invitation_for(secret)
    if invitation is None:
        return render(request, "projects/join.html", status=404)
    if not user.is_authenticated:
        request.session[INVITATION] = secret
    elif request.method == "POST" or role_in(user, invitation.project_id):
        return redirect(members.accept_invitation(user=user, secret=secret))
    context = {"invitation": invitation, "may_sign_up": may_sign_up(request), "oidc": provider_name()}
    return render(request, "projects/join.html", context)
