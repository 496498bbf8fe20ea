from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from cocreate.accounts.oidc import provider_name
from cocreate.accounts.sign_up import INVITATION, may_sign_up
from cocreate.db.rows import find
from cocreate.errors import Refusal
from cocreate.projects.actions import find_project
from cocreate.projects.roles import OWNER, Role, role_in
from cocreate.teams import invitations
from cocreate.teams.deleting import delete_own_account
from cocreate.teams.members import members_of
from cocreate.web.http import SignedInRequest


@never_cache
def sharing(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The studio's window of members. A POST makes an invitation, and shows its link."""
    project, made, link = find_project(request.user, project_id), None, ""
    if request.method == "POST":
        if (role := request.POST.get("role")) not in Role.values:
            raise Refusal(_("A member is an owner, an editor or a viewer."))
        made, secret = invitations.invite(user=request.user, project=project, role=Role(role))
        link = invitations.link_of(secret, site=request.build_absolute_uri("/"))
    is_owner = role_in(request.user, project.pk) == OWNER
    context = {
        "project": project,
        "members": members_of(project),
        "roles": Role.choices,
        "is_owner": is_owner,
        "invitations": invitations.open_invitations().filter(project=project) if is_owner else [],
        "made": made,
        "link": link,
        "is_local": invitations.is_for_this_machine_only(link),
        "admits_newcomers": request.user.is_staff or settings.CONFIG.cocreate_sign_up != "closed",
    }
    return render(request, "teams/sharing.html", context)


def sharing_note(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """What the composer says about who will learn what."""
    members = find_project(request.user, project_id).memberships
    context = {"member": find(members.all(), user=request.user), "is_shared": members.count() > 1}
    return render(request, "teams/note.html", context)


@never_cache
@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST accepts, since mail programs and chats fetch links to preview them."""
    user, invitation = request.user, invitations.invitation_for(secret)
    if invitation is None:
        return render(request, "teams/join.html", status=404)
    if not user.is_authenticated:
        request.session[INVITATION] = secret
    elif request.method == "POST" or role_in(user, invitation.project_id):
        return redirect(invitations.accept(user=user, secret=secret))
    context = {"invitation": invitation, "may_sign_up": may_sign_up(request), "oidc": provider_name()}
    return render(request, "teams/join.html", context)


@require_POST
def delete_account(request: SignedInRequest) -> HttpResponse:
    sent = request.POST
    delete_own_account(request, username=sent.get("username", ""), password=sent.get("password", ""))
    logout(request)
    messages.success(request, _("Your account is deleted."))
    return redirect("login")
