"""Finding, creating and changing projects and their personas."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import CreatorProfile, User
from cocreate.db.rows import find
from cocreate.errors import Conflict, Refusal
from cocreate.projects.models import Membership, Persona, Project
from cocreate.projects.roles import EDITOR, Role, require_role
from cocreate.server.events import announce, project_group
from cocreate.text.plain import clean_line, set_texts
from cocreate.token_limits import only_project, require_whole_account


def projects_of(user: User, *, with_bin: bool = False) -> QuerySet[Project]:
    """Every check of access to a project, or to something in one, starts here."""
    projects = Project.objects.filter(memberships__user=user)
    if only := only_project():
        projects = projects.filter(pk=only)
    return projects if with_bin else projects.exclude(status=Project.Status.BINNED)


def find_project(
    user: User, project_id: UUID | None, *, with_bin: bool = False, role: Role | None = None
) -> Project:
    """Whoever finds it in order to change it names the `role` that this takes."""
    project = find(projects_of(user, with_bin=with_bin).select_related("current_phase"), pk=project_id)
    if role:
        require_role(user, project.pk, role)
    return project


def lock_project(project_id: UUID) -> None:
    """Serialise this transaction with others that name or number things in the project."""
    Project.objects.select_for_update(no_key=True).get(pk=project_id)


def announce_project(project_id: UUID) -> None:
    """Something other than a document or a memory has changed, such as a phase or a persona."""
    announce(project_group(project_id), {"type": "project"})


@transaction.atomic
def create_project(*, user: User, name: str) -> Project:
    require_whole_account()
    project = Project.objects.create(name=clean_line(name, what=_("The name"), limit=200))
    Membership.objects.create(project=project, user=user, role=Membership.Role.OWNER)
    return project


def update_project(*, project: Project, name: str | None = None, status: str | None = None) -> Project:
    if name is not None:
        project.name = clean_line(name, what=_("The name"), limit=200)
    if status is not None:
        if status not in Project.Status.values:
            raise Refusal(_("A project is active, archived or binned."))
        project.status = status
    project.save(update_fields=["name", "status"])
    return project


def choose_profile(*, project: Project, profile: CreatorProfile | None) -> None:
    if profile and profile.pk != project.creator_profile_id:
        require_whole_account()
    project.creator_profile = profile
    project.save(update_fields=["creator_profile"])
    announce_project(project.pk)


def find_persona(user: User, persona_id: UUID) -> Persona:
    """In order to change it."""
    persona = find(Persona.objects.filter(project__in=projects_of(user)), pk=persona_id)
    require_role(user, persona.project_id, EDITOR)
    return persona


@transaction.atomic
def save_persona(persona: Persona, **fields: str | None) -> Persona:
    lock_project(persona.project_id)
    set_texts(persona, **fields)
    others = persona.project.personas.exclude(pk=persona.pk)
    if persona.name.casefold() in {other.name.casefold() for other in others}:
        raise Conflict(_("This project already has a persona named “%(name)s”.") % {"name": persona.name})
    persona.save()
    announce_project(persona.project_id)
    return persona


def delete_persona(persona: Persona) -> None:
    persona.delete()
    announce_project(persona.project_id)
