"""From a template to a project, and back."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.documents.actions import create_document, documents_in, set_phase
from cocreate.documents.planning import plan_document, with_sources
from cocreate.documents.versions import Author
from cocreate.errors import Refusal
from cocreate.projects.actions import create_project
from cocreate.projects.models import Project
from cocreate.projects.phases import add_phase, phases_in
from cocreate.starters.models import Template, TemplateDocument, TemplatePhase
from cocreate.text import set_texts

T = TypeVar("T")


def templates_of(user: User) -> QuerySet[Template]:
    return Template.objects.filter(Q(owner=None) | Q(owner=user), offered=True)


def find_template(user: User, key: str) -> Template:
    """By its key or its id."""
    templates = list(templates_of(user))
    for template in templates:
        if key.strip().lower() in (template.key.lower() or None, str(template.pk)):
            return template
    keys = ", ".join(template.key or str(template.pk) for template in templates)
    raise Refusal(
        _("There is no template “%(name)s”. The templates are: %(keys)s.") % {"name": key, "keys": keys}
    )


@transaction.atomic
def start_project(*, user: User, name: str, template: str | None = None) -> Project:
    project = create_project(user=user, name=name)
    if template:
        found = find_template(user, template)
        lay_out(project, user, list(found.phases.all()), list(found.documents.all()))
    return project


def lay_out(
    project: Project, user: User, phases: Sequence[TemplatePhase], documents: Sequence[TemplateDocument]
) -> None:
    made_phases = {
        each.name: add_phase(project=project, name=each.name, guidance=each.guidance) for each in phases
    }
    made = {
        each.name: create_document(
            project=project,
            author=Author(user),
            name=each.name,
            text=each.text,
            kind=each.kind,
            language=each.language,
        )
        for each in documents
    }
    for each in documents:
        set_phase(document=made[each.name], phase=_named(each.phase, made_phases) if each.phase else None)
        sources = [_named(line, made) for line in each.builds_on.splitlines() if line.strip()]
        plan_document(document=made[each.name], brief=each.brief, builds_on=sources)


def _named(name: str, things: Mapping[str, T]) -> T:
    for known, thing in things.items():
        if known.casefold().split() == name.casefold().split():
            return thing
    raise Refusal(
        _("“%(name)s” is not one of: %(names)s.") % {"name": name.strip(), "names": ", ".join(things)}
    )


@transaction.atomic
def save_as_template(
    *, user: User, project: Project, name: str | None = None, description: str = "", with_text: bool = False
) -> Template:
    """The phases, briefs and links. Memories and conversations never go into a template."""
    template = Template(owner=user)
    set_texts(template, name=project.name if name is None else name, description=description)
    template.save()
    for position, phase in enumerate(phases_in(project), 1):
        template.phases.create(position=position, name=phase.name, guidance=phase.guidance)
    for position, document in enumerate(with_sources(documents_in(project).select_related("phase")), 1):
        template.documents.create(
            position=position,
            name=document.name,
            phase=document.phase.name if document.phase else "",
            brief=document.brief,
            builds_on="\n".join(source.name for source in document.sources),
            kind=document.kind,
            language=document.language,
            text=document.text if with_text else "",
        )
    return template
