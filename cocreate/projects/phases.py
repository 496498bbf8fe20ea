"""A project's ordered phases, and which one is current."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find, next_number, place
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import announce_project, lock_project, projects_of
from cocreate.projects.models import Phase, Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import set_texts


def phases_in(project: Project) -> QuerySet[Phase]:
    return project.phases.filter(binned=False)


def find_phase(user: User, phase_id: UUID) -> Phase:
    """In order to change it."""
    phase = find(Phase.objects.filter(project__in=projects_of(user)).select_related("project"), pk=phase_id)
    require_role(user, phase.project_id, EDITOR)
    return phase


def phase_after(phase: Phase) -> Phase | None:
    return phases_in(phase.project).filter(position__gt=phase.position).first()


@transaction.atomic
def add_phase(*, project: Project, name: str, guidance: str | None = None, index: int | None = None) -> Phase:
    lock_project(project.pk)
    phase = Phase(project=project, position=next_number(project.phases.all(), "position"))
    return update_phase(phase=phase, name=name, guidance=guidance, index=index)


@transaction.atomic
def update_phase(
    *,
    phase: Phase,
    name: str | None = None,
    guidance: str | None = None,
    index: int | None = None,
    binned: bool | None = None,
) -> Phase:
    """The documents of a binned phase are in no phase, until it is restored or they are put into another."""
    project = phase.project
    lock_project(project.pk)
    set_texts(phase, name=name, guidance=guidance)
    phase.binned = phase.binned if binned is None else binned
    others = list(phases_in(project).exclude(pk=phase.pk))
    if not phase.binned and phase.name.casefold() in {other.name.casefold() for other in others}:
        raise Conflict(_("This project already has a phase named “%(name)s”.") % {"name": phase.name})
    phase.save()
    if index is not None:
        Phase.objects.bulk_update(place(phase, among=others, index=index), ["position"])
    if phase.binned:
        phase.documents.update(phase=None, binned_phase=phase)
    else:
        phase.waiting_documents.filter(phase=None).update(phase=phase)
        phase.waiting_documents.update(binned_phase=None)
    project.refresh_from_db(fields=["current_phase"])
    if project.current_phase is None or project.current_phase.binned:
        project.current_phase = phase_after(phase) or phases_in(project).last() if phase.binned else phase
        project.save(update_fields=["current_phase"])
    announce_project(project.pk)
    return phase


def advance(*, project: Project, to: Phase | None = None) -> Phase:
    """Make a phase the current one: by default, the next."""
    project.refresh_from_db(fields=["current_phase"])
    if project.current_phase is None:
        raise Refusal(_("This project has no phases yet."))
    phase = to or phase_after(project.current_phase)
    if phase is None:
        raise Refusal(_("“%(name)s” is the last phase.") % {"name": project.current_phase.name})
    project.current_phase = phase
    project.save(update_fields=["current_phase"])
    announce_project(project.pk)
    return phase
