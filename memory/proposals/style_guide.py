"""Memories for the writer to approve, from a style guide."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.errors import Refusal
from cocreate.jobs.models import Job
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema
from cocreate.llm.tokens import pages
from cocreate.projects.models import Project
from cocreate.text.plain import clean_text
from cocreate.text.prompts import prompt
from memory.actions import ACTIVE, PROPOSED, document_names, memories_for, remember
from memory.job_queue import queue_job
from memory.model_calls import ask_json, by_number, numbered, tagged
from memory.models import MemoryItem
from memory.reflection.turn import Change
from memory.secret_formats import holds_secret
from memory.similarity import shortlist, verbatim

LONGEST_GUIDE = 50_000


class Rule(BaseModel):
    text: str
    quote: str
    replaces: int | None = None


class Rules(BaseModel):
    rules: list[Rule]


def ask_from_guide(*, user: User, project: Project, guide: str) -> Job:
    guide = clean_text(guide, what=_("The style guide"), limit=LONGEST_GUIDE)
    kept = "\n".join(line for line in guide.splitlines() if not holds_secret(line))
    if not kept.strip():
        raise Refusal(_("%(what)s is empty.") % {"what": _("The style guide")})
    return queue_job(project.pk, "style_guide", user_id=user.pk, project=project.pk, guide=kept)


def known_memories(user: User, project: Project) -> list[MemoryItem]:
    known = memories_for(user, project).filter(is_view=False, status__in=[ACTIVE, PROPOSED])
    return list(known.prefetch_related(document_names()))


async def rules_in_guide(model: Model, guide: str, known: Sequence[MemoryItem]) -> list[Change]:
    changes = []
    # The answer says each rule twice.
    for part in pages(guide, min(model.prompt_room, model.output_limit) // 4):
        shown = shortlist(part, known, key=lambda each: each.content, tokens=model.prompt_room // 3)
        answer = await ask_json(
            model,
            prompt(__file__, "guide"),
            f"{tagged('memories', numbered(shown) or '(none yet)')}\n\n{tagged('document', part)}",
            Rules,
            cap=None,
            rules=list_of(object_schema(text=TEXT, quote=TEXT, replaces=INTEGER)),
        )
        changes += [
            Change("add", rule.text, quote, by_number(shown, rule.replaces))
            for rule in answer.rules
            if (quote := verbatim(rule.quote, part))
        ]
    return changes


def propose(changes: Sequence[Change], *, user: User, project: Project) -> int:
    """Gives how many were new. One that was proposed before and dismissed is not."""
    around, count = memories_for(user, project), 0
    for change in changes:
        with suppress(Refusal), transaction.atomic():
            if not around.filter(content=change.text).exists():
                rival = around.filter(pk=change.target.pk, status=ACTIVE).first() if change.target else None
                remember(
                    user=user,
                    project=project,
                    content=change.text,
                    status=PROPOSED,
                    quote=change.quote,
                    contradicts=rival,
                )
                count += 1
    return count
