"""What a member may do. Every check of a role ends here."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.prepared import prepared
from cocreate.errors import Forbidden, NotFound
from cocreate.projects.models import Membership
from cocreate.token_limits import reaches

Role = Membership.Role
OWNER, EDITOR, VIEWER = Role.OWNER, Role.EDITOR, Role.VIEWER


@prepared
def _roles(user: User, project_id: UUID) -> QuerySet[Membership, tuple[str]]:
    return Membership.objects.filter(user=user, project=project_id).order_by().values_list("role")


def role_in(user: User, project_id: UUID) -> str | None:
    if not reaches(project_id):
        return None
    return next((role for (role,) in _roles(user, project_id)), None)


def may_edit(user: User, project_id: UUID) -> bool:
    return role_in(user, project_id) in (OWNER, EDITOR)


def require_role(user: User, project_id: UUID, role: Role) -> str:
    """That role or a higher one, which it gives. A stranger is told that there is no such project."""
    held = role_in(user, project_id)
    if held is None:
        raise NotFound(_("No such %(thing)s.") % {"thing": _("project")})
    if role == OWNER and held != OWNER:
        raise Forbidden(_("Only an owner of this project can do that."))
    if role == EDITOR and held == VIEWER:
        raise Forbidden(
            _("You are a viewer of this project, so you cannot change it. Ask one of its owners.")
        )
    return held


def require_membership(user: User, member_id: UUID) -> None:
    """Someone who was removed and invited again has a new one."""
    if not Membership.objects.filter(user=user, pk=member_id).exists():
        raise Forbidden(_("You were removed from this project meanwhile, so this text was not saved."))
