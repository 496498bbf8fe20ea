"""From a template to a project, and back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.transactions import deleting, in_batches
from cocreate.documents.actions import create_document, documents_in, set_phase
from cocreate.documents.editing.versions import Author
from cocreate.documents.planning.briefs import plan_document, with_sources
from cocreate.errors import Refusal
from cocreate.projects.actions import create_project, update_project
from cocreate.projects.models import Project
from cocreate.projects.phases import add_phase, phases_in
from cocreate.starters.models import Template, TemplateDocument, TemplatePhase
from cocreate.text.plain import set_texts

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


def start_project(*, user: User, name: str, template: str | None = None) -> Project:
    if not template:
        return create_project(user=user, name=name)
    found = find_template(user, template)
    # It waits in the bin until it is whole, in case the server stops halfway.
    with transaction.atomic():
        project = update_project(project=create_project(user=user, name=name), status=Project.Status.BINNED)
    try:
        lay_out(project, user, list(found.phases.all()), list(found.documents.all()))
    except Exception:
        project.delete()
        raise
    return update_project(project=project, status=Project.Status.ACTIVE)


def lay_out(
    project: Project, user: User, phases: Sequence[TemplatePhase], documents: Sequence[TemplateDocument]
) -> None:
    in_batches(_laying_out(project, user, phases, documents))


def _laying_out(
    project: Project, user: User, phases: Sequence[TemplatePhase], documents: Sequence[TemplateDocument]
) -> Iterator[None]:
    made_phases, made = {}, {}
    for phase in phases:
        made_phases[phase.name] = add_phase(project=project, name=phase.name, guidance=phase.guidance)
        yield
    for each in documents:
        made[each.name] = create_document(
            project=project,
            author=Author(user),
            name=each.name,
            text=each.text,
            kind=each.kind,
            language=each.language,
        )
        yield
    for each in documents:
        set_phase(document=made[each.name], phase=_named(each.phase, made_phases) if each.phase else None)
        sources = [_named(line, made) for line in each.builds_on.splitlines() if line.strip()]
        made[each.name].builds_on.set(sources)
        # Naming the sources has the whole project checked for circles, which is needed only once.
        plan_document(
            document=made[each.name], brief=each.brief, builds_on=sources if each is documents[-1] else None
        )
        yield


def _named(name: str, things: Mapping[str, T]) -> T:
    if name in things:
        return things[name]
    for known, thing in things.items():
        if known.casefold().split() == name.casefold().split():
            return thing
    raise Refusal(
        _("“%(name)s” is not one of: %(names)s.") % {"name": name.strip(), "names": ", ".join(things)}
    )


def save_as_template(
    *, user: User, project: Project, name: str | None = None, description: str = "", with_text: bool = False
) -> Template:
    """The phases, briefs and links. Memories and conversations never go into a template."""
    template = Template(owner=user, offered=False)
    set_texts(template, name=project.name if name is None else name, description=description)
    in_batches(_copying(project, template, with_text=with_text))
    return template


def _copying(project: Project, template: Template, *, with_text: bool) -> Iterator[object]:
    template.save()
    phases = list(phases_in(project))
    documents = list(with_sources(documents_in(project).select_related("phase").defer("text")))
    for position, phase in enumerate(phases, 1):
        yield template.phases.create(position=position, name=phase.name, guidance=phase.guidance)
    for position, document in enumerate(documents, 1):
        yield template.documents.create(
            position=position,
            name=document.name,
            phase=document.phase.name if document.phase else "",
            brief=document.brief,
            builds_on="\n".join(source.name for source in document.sources),
            kind=document.kind,
            language=document.language,
            text=document.text if with_text else "",
        )
    # Only now that it is whole.
    template.offered = True
    template.save(update_fields=["offered"])


def delete_template(template: Template) -> None:
    Template.objects.filter(pk=template.pk).update(offered=False)
    in_batches(deleting(template.documents.all(), at_once=5))
    template.delete()
