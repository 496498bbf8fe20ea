"""Who can sit on a project's panel."""

import uuid
from dataclasses import dataclass

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.review.models import OwnJudge
from cocreate.errors import NotFound
from cocreate.projects.actions import announce_project, lock_project
from cocreate.projects.models import Persona, Project
from cocreate.text.plain import set_texts
from cocreate.text.prompts import prompt

STANDARD = {
    "coach": gettext_lazy("Coach"),
    "editor": gettext_lazy("Editor"),
    "expert": gettext_lazy("Expert"),
    "consumer": gettext_lazy("Consumer"),
    "sales": gettext_lazy("Sales"),
}


@dataclass(frozen=True)
class Judge:
    key: str
    name: str
    prompt: str
    edited: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def is_standard(self) -> bool:
        return self.key in STANDARD


def judges_of(project: Project) -> list[Judge]:
    standard = {key: Judge(key, str(name), prompt(__file__, key)) for key, name in STANDARD.items()}
    own = {each.key: Judge(each.key, each.name, each.prompt, edited=True) for each in project.judges.all()}
    return list((standard | own).values())


def persona_as_judge(persona: Persona) -> Judge:
    return Judge(str(persona.pk), persona.name, prompt(__file__, "persona", portrait=persona.portrait))


def find_judge(project: Project, key: str) -> Judge:
    for judge in judges_of(project):
        if judge.key == key:
            return judge
    raise NotFound(_("No such %(thing)s.") % {"thing": _("judge")})


@transaction.atomic
def save_judge(
    *, project: Project, key: str | None = None, name: str | None = None, prompt: str | None = None
) -> Judge:
    """Without a key, a new one."""
    lock_project(project.pk)
    old = find_judge(project, key) if key else Judge(uuid.uuid4().hex, "", "")
    row = project.judges.filter(key=old.key).first() or OwnJudge(project=project, key=old.key)
    set_texts(row, name=old.name if name is None else name, prompt=old.prompt if prompt is None else prompt)
    row.save()
    announce_project(project.pk)
    return find_judge(project, row.key)


def remove_judge(*, project: Project, key: str) -> None:
    """A standard judge gets its standard wording back."""
    project.judges.filter(key=find_judge(project, key).key).delete()
    announce_project(project.pk)
