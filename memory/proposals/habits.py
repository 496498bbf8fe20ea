"""Memories for a writer to approve, from what they keep doing with the agent's text."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.celery import app
from cocreate.db.threads import in_db
from cocreate.documents.models import Suggestion, Version
from cocreate.errors import Refusal
from cocreate.jobs.models import Job
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import model_for_job
from cocreate.llm.structured import INTEGER, TEXT, list_of, object_schema
from cocreate.llm.tokens import batches
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Membership, Project
from cocreate.projects.roles import VIEWER
from cocreate.text.prompts import prompt
from memory.actions import ACTIVE, FORGOTTEN, PROPOSED, Action, memories_for, remember
from memory.job_queue import announce_outcome, jobs_of, queue_job
from memory.model_calls import ask_json
from memory.models import MAX_LENGTH, HabitCheck, MemoryChange, MemoryItem
from memory.project_settings import require_unpaused, stored_settings
from memory.proposals.edit_pairs import TYPED, Pair, pairs_of
from memory.secret_formats import holds_secret

KIND = "writers_edits"
# So many new pairs are worth a call, and so many alike are a habit. A writer who asks needs only one.
ENOUGH = 3
MOST_HABITS = 5
MOST_SEEN = 500
MOST_TOKENS = 30_000
# A sentence that is still being reworded would be read half done.
QUIET = timedelta(minutes=1)
# Older work is counted with the writer's next.
RECENT = timedelta(hours=1)
STANDING: dict[str, str] = {ACTIVE: "in force", PROPOSED: "proposed", FORGOTTEN: "dismissed"}


class Habit(BaseModel):
    pairs: list[int] = []
    rule: str = ""
    same_as: int | None = None
    replaces: int | None = None


class Habits(BaseModel):
    habits: list[Habit] = []


@dataclass(frozen=True)
class Evidence:
    member: Membership
    pairs: list[Pair]
    # The keys of those that the model has not seen.
    unseen: set[str]


def ask_from_edits(*, user: User, project: Project) -> Job:
    require_unpaused(project)
    if not pairs_of(user, project):
        raise Refusal(
            _("You have not reworded the agent's text or rejected its suggestions in this project yet.")
        )
    return queue_job(project.pk, KIND, user_id=user.pk, project=project.pk)


@app.task
def sweep() -> None:
    """Queues a job for each writer who has paused after enough new edits or rejections."""
    now = timezone.now()
    for (user_id, project_id), last in _last_worked(since=now - RECENT).items():
        member = _learning_member(user_id, project_id) if last <= now - QUIET else None
        if member and _claim(member, last) and len(_evidence(member).unseen) >= ENOUGH:
            waiting = jobs_of(project_id).filter(kind=KIND, arguments__user_id=str(user_id))
            if not waiting.exclude(status__in=[Job.Status.DONE, Job.Status.FAILED]).exists():
                queue_job(project_id, KIND, user_id=user_id, project=project_id, unasked="yes")


def _last_worked(*, since: datetime) -> dict[tuple[UUID, UUID], datetime]:
    """When each user last typed or rejected something in each project."""
    typed = Version.objects.filter(TYPED, created_at__gte=since).values_list("user", "document__project")
    rejected = Suggestion.objects.filter(
        by_person=False, status=Suggestion.Status.REJECTED, settled_at__gte=since
    )
    times = [
        *typed.annotate(last=Max("updated_at")),
        *rejected.values_list("settled_by", "document__project").annotate(last=Max("settled_at")),
    ]
    return {
        (user_id, project_id): last for user_id, project_id, last in sorted(times, key=lambda row: row[2])
    }


def _learning_member(user_id: UUID, project_id: UUID) -> Membership | None:
    """None for a viewer, and while memory is paused."""
    members = Membership.objects.filter(user=user_id, project=project_id).exclude(role=VIEWER)
    member = members.select_related("user", "project").first()
    return member if member and not stored_settings(member.project).paused else None


def _claim(member: Membership, last: datetime) -> bool:
    """Every worker sweeps, and only one is to read the same work."""
    check, _is_new = HabitCheck.objects.get_or_create(member=member)
    if check.counted_to and check.counted_to >= last:
        return False
    return bool(HabitCheck.objects.filter(pk=check.pk, counted_to=check.counted_to).update(counted_to=last))


def _evidence(member: Membership) -> Evidence:
    """Without the pairs behind an earlier proposal, so that a dismissed one cannot be read from them again."""
    proposals = MemoryChange.objects.filter(owner=member.user, project=member.project, action=Action.PROPOSED)
    used = {line for quote in proposals.values_list("quote", flat=True) for line in quote.splitlines()}
    pairs = [pair for pair in pairs_of(member.user, member.project) if pair.line not in used]
    seen = HabitCheck.objects.filter(member=member).values_list("seen", flat=True).first() or []
    return Evidence(member, pairs, {pair.key for pair in pairs} - set(seen))


def _known(member: Membership) -> list[MemoryItem]:
    """Proposals first, whatever became of them, since the end of a long list is left out."""
    proposal = MemoryChange.objects.filter(memory=OuterRef("pk"), action=Action.PROPOSED)
    known = memories_for(member.user, member.project).filter(is_view=False)
    ranked = known.alias(was_proposed=Exists(proposal)).filter(Q(was_proposed=True) | Q(status=ACTIVE))
    return list(ranked.order_by(F("was_proposed").desc(), "-sequence").only("content", "status"))


async def learn_habits(user_id: str, project: str, unasked: str = "") -> None:
    """The job's handler. It makes one call at most."""
    if not (member := await in_db(_learning_member, UUID(user_id), UUID(project))):
        return
    evidence, least, count = await in_db(_evidence, member), ENOUGH if unasked else 1, 0
    if len(evidence.unseen if unasked else evidence.pairs) >= least:
        known = await in_db(_known, member)
        async with model_for_job(member.user_id, member.project_id) as model:
            habits = await _find_habits(model, evidence.pairs, known, least=least)
        count = await in_db(_propose, habits, evidence, known, unasked=bool(unasked))
    if count or not unasked:
        outcome = "habits" if unasked else "proposed"
        await in_db(announce_outcome, member.user_id, outcome, count, project_id=project)


def _shown(pair: Pair) -> str:
    if pair.rejected:
        return f"Kept: {pair.before}\nRejected: {pair.after or '(cutting it)'}\nIts reason: {pair.reason or '(none)'}"
    return f"Before: {pair.before}\nAfter: {pair.after or '(cut)'}"


async def _find_habits(
    model: Model, pairs: list[Pair], known: list[MemoryItem], *, least: int
) -> list[Habit]:
    room = min(model.prompt_room * 2 // 5, MOST_TOKENS)
    notes = (f"{number}. [{STANDING[each.status]}] {each.content}" for number, each in enumerate(known, 1))
    listed = (f"{number}. {_shown(pair)}" for number, pair in enumerate(pairs, 1))
    notebook, shown = ("\n".join(next(iter(batches(lines, room)), ["(none)"])) for lines in (notes, listed))
    habit = object_schema(
        pairs=list_of(INTEGER, most=len(pairs)), rule=TEXT, same_as=INTEGER, replaces=INTEGER
    )
    answer = await ask_json(
        model,
        prompt(__file__, "habits", least=least, most=MOST_HABITS),
        f"<notebook>\n{notebook}\n</notebook>\n\n<pairs>\n{shown}\n</pairs>",
        Habits,
        cap=1500,
        habits=list_of(habit, most=MOST_HABITS),
    )
    return answer.habits[:MOST_HABITS]


@transaction.atomic
def _propose(habits: list[Habit], evidence: Evidence, known: list[MemoryItem], *, unasked: bool) -> int:
    """Gives how many were new."""
    user, project = evidence.member.user, evidence.member.project
    lock_project(project.pk)
    # Memory may have been paused, or the role changed, while the model was reading.
    if not (member := _learning_member(user.pk, project.pk)):
        return 0
    check, _is_new = HabitCheck.objects.get_or_create(member=member)
    check.seen = [*check.seen, *evidence.unseen][-MOST_SEEN:]
    check.save(update_fields=["seen"])
    around, count = memories_for(user, project), 0
    notes = {number: each.pk for number, each in enumerate(known, 1)}
    for habit in habits:
        cited = [pair for number, pair in enumerate(evidence.pairs, 1) if number in habit.pairs]
        is_supported = (
            len(cited) >= ENOUGH and evidence.unseen & {pair.key for pair in cited} if unasked else cited
        )
        rule = " ".join(habit.rule.split())
        if (
            not is_supported
            or habit.same_as in notes
            or not 0 < len(rule) <= MAX_LENGTH
            or holds_secret(rule)
        ):
            continue
        if not around.filter(content__iexact=rule).exists():
            remember(
                user=user,
                project=project,
                content=rule,
                status=PROPOSED,
                quote="\n".join(pair.line for pair in cited),
                contradicts=around.filter(pk__in=[notes.get(habit.replaces or 0)], status=ACTIVE).first(),
            )
            count += 1
    return count
