"""Memories for the writer to approve, from a style guide or from how they edit the agent's drafts."""

import re
from itertools import pairwise
from typing import Literal

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel
from rapidfuzz import fuzz, process

from cocreate.accounts.models import User
from cocreate.db import in_db
from cocreate.documents.actions import documents_in
from cocreate.errors import Refusal
from cocreate.jobs.models import Job
from cocreate.llm.choice import Model
from cocreate.llm.structured import list_of, one_of
from cocreate.llm.tokens import estimate, sentences_of
from cocreate.projects.models import Project
from cocreate.prompts import prompt
from cocreate.text import clean_text, is_chinese
from memory.actions import ACTIVE, PROPOSED, memories_around, remember
from memory.asking import consult
from memory.models import MAX_LENGTH
from memory.queue import queue_job
from memory.reflection.compare import Relation, counterparts
from memory.reflection.extract import passages_of
from memory.reflection.grounding import Fact, sourced
from memory.secrets import holds_secret
from memory.terms import numbers

LONGEST_GUIDE = 50_000
MOST_EDITS = 20


class Rules(BaseModel):
    notes: list[str]


class Habit(BaseModel):
    about: Literal["style", "content"]
    rule: str = ""


def ask_from_guide(*, user: User, project: Project, guide: str) -> Job:
    guide = clean_text(guide, what=_("The style guide"), limit=LONGEST_GUIDE)
    kept = "\n".join(line for line in guide.splitlines() if not holds_secret(line))
    if not kept.strip():
        raise Refusal(_("%(what)s is empty.") % {"what": _("The style guide")})
    return queue_job(project.pk, "style_guide", user_id=user.pk, project=project.pk, guide=kept)


def ask_from_edits(*, user: User, project: Project) -> Job:
    if not edits_by(user, project):
        raise Refusal(_("You have not reworded any of the agent's drafts in this project yet."))
    return queue_job(project.pk, "writers_edits", user_id=user.pk, project=project.pk)


def edits_by(user: User, project: Project) -> list[tuple[str, str]]:
    """The agent's sentences that the user reworded, each with its new wording, the latest first."""
    edits: dict[str, str] = {}
    for document in documents_in(project).filter(kind="markdown").defer("text").order_by("-updated_at"):
        versions = list(document.versions.defer("text")[:50])
        edited = None
        for newer, older in pairwise(versions):
            edited = (edited or newer) if not newer.mode_id and newer.user_id == user.pk else None
            if edited and older.mode_id:
                edits |= _reworded(sentences_of(older.text), sentences_of(edited.text))
            if len(edits) >= MOST_EDITS:
                return list(edits.items())[:MOST_EDITS]
    return list(edits.items())


def _reworded(before: list[str], after: list[str]) -> dict[str, str]:
    kept = set(before) & set(after)
    new = [sentence for sentence in after if sentence not in kept]
    gone = [sentence for sentence in before if sentence not in kept][: 5 * MOST_EDITS]
    matches = {old: process.extractOne(old, new, scorer=fuzz.ratio, score_cutoff=50) for old in gone}
    return {old: match[0] for old, match in matches.items() if match and not holds_secret(old + match[0])}


async def rules_in_guide(model: Model, guide: str) -> list[Fact]:
    facts = []
    for sentences in passages_of(sentences_of(guide), model):
        text = "\n".join(sentences)
        answer = await consult(
            model,
            prompt(__file__, "guide"),
            text,
            Rules,
            cap=200 + 3 * estimate(text),
            notes=list_of({"type": "string"}, most=2 * len(sentences)),
        )
        facts += [fact for note in answer.notes if (fact := sourced(note, sentences))]
    return facts


def _particulars(sentence: str) -> set[str]:
    return numbers(sentence) | set(re.findall(r"(?<= )[A-Z][a-z]+", sentence))


async def rules_in_edits(model: Model, edits: list[tuple[str, str]]) -> list[Fact]:
    facts = []
    # The built-in model calls nearly every edit one of content, so code tells those by their names and numbers.
    kinds = ["style"] if model.is_builtin else ["style", "content"]
    for old, new in edits:
        if _particulars(old) != _particulars(new):
            continue
        answer = await consult(
            model,
            prompt(__file__, "habit"),
            f"Draft: {old}\nEdited: {new}",
            Habit,
            cap=200,
            about=one_of(kinds),
            rule={"type": "string"},
        )
        rule = answer.rule.strip()
        if answer.about == "style" and rule and is_chinese(rule) == is_chinese(new):
            facts.append(Fact(rule[:MAX_LENGTH], f"{old} → {new}"))
    return facts


async def propose(model: Model, facts: list[Fact], *, user: User, project: Project) -> int:
    """Gives how many were new. One that was proposed before and dismissed is not."""
    around = memories_around(user, project).filter(is_view=False)
    known = await in_db(
        lambda: {memory.content: memory for memory in around.filter(status__in=[ACTIVE, PROPOSED])}
    )
    ever = await in_db(lambda: set(around.values_list("content", flat=True)))
    new = []
    for fact in {fact.memory: fact for fact in facts if fact.memory not in ever}.values():
        found = await counterparts(model, fact.memory, list(known))
        if Relation.SAME not in found.values() and not holds_secret(fact.memory):
            new.append((fact, next((known[text] for text in found), None)))

    @transaction.atomic
    def store() -> None:
        for fact, old in new:
            rival = around.filter(pk=old.pk, status=ACTIVE).first() if old else None
            remember(
                user=user,
                project=project,
                content=fact.memory,
                status=PROPOSED,
                quote=fact.quote,
                contradicts=rival,
            )

    await in_db(store)
    return len(new)
