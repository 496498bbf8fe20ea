"""Starting a project from a template, saving a project as one, and installing the built-in ones."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.transactions import deleting, in_batches
from cocreate.documents.actions import create_document, documents_in, set_phase
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.planning.briefs import plan_document, with_sources
from cocreate.errors import Refusal
from cocreate.project_templates.models import Template, TemplateDocument, TemplatePhase
from cocreate.projects.actions import create_project, update_project
from cocreate.projects.models import Project
from cocreate.projects.phases import add_phase, phases_in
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
        apply_template(project, user, list(found.phases.all()), list(found.documents.all()))
    except Exception:
        in_batches(deleting(Project.objects.filter(pk=project.pk)))
        raise
    return update_project(project=project, status=Project.Status.ACTIVE)


def apply_template(
    project: Project, user: User, phases: Sequence[TemplatePhase], documents: Sequence[TemplateDocument]
) -> None:
    in_batches(_apply_steps(project, user, phases, documents))


def _apply_steps(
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
    save_typing(project.pk)
    in_batches(_copy_steps(project, template, with_text=with_text))
    return template


def _copy_steps(project: Project, template: Template, *, with_text: bool) -> Iterator[object]:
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
    row = Template.objects.filter(pk=template.pk)
    row.update(offered=False)
    in_batches(deleting(row))


@transaction.atomic
def install_templates(**signal: Any) -> None:
    """Create the built-in templates that are missing, one from each file in `presets`. From then on they are the admin's to edit."""
    if Template._meta.db_table not in connection.introspection.table_names():
        return
    present = set(Template.objects.values_list("key", flat=True))
    for path in (Path(__file__).parent / "presets").glob("*.toml"):
        if path.stem not in present:
            _install(path.stem, **tomllib.loads(path.read_text("utf-8")))


def _install(key: str, *, phases: list[dict[str, Any]], **about: str) -> None:
    template = Template.objects.create(key=key, is_system=True, **about)
    TemplatePhase.objects.bulk_create(
        TemplatePhase(template=template, position=position, name=phase["name"], guidance=phase["guidance"])
        for position, phase in enumerate(phases, 1)
    )
    documents = [(phase["name"], document) for phase in phases for document in phase.get("documents", [])]
    TemplateDocument.objects.bulk_create(
        TemplateDocument(
            template=template,
            position=position,
            phase=phase,
            name=document["name"],
            brief=document["brief"],
            builds_on="\n".join(document.get("builds_on", [])),
        )
        for position, (phase, document) in enumerate(documents, 1)
    )
