from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.errors import Conflict
from cocreate.projects.actions import announce_project, lock_project, projects_of
from cocreate.projects.models import Persona
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import set_texts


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
