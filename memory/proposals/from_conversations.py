"""Memories for the writer to approve, from the conversations that they imported.

Their own messages are read from the oldest on, so a later statement replaces what an earlier one proposed. Until it
is approved, a proposal is as private as the conversation that it came from.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from ninja import Field, Schema

from cocreate.accounts.models import User
from cocreate.conversation_import.models import ImportedConversation, MemoryReading
from cocreate.conversations.models import IMPORTED, Message
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.errors import Conflict, Refusal
from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import chosen_model, configured_model, model_for_job
from cocreate.llm.tokens import estimate
from cocreate.llm.usage import estimate_cost
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Membership, Project
from cocreate.projects.roles import may_edit
from memory.actions import (
    ACTIVE,
    FORGOTTEN,
    PROPOSED,
    Source,
    announce_memory,
    memories_for,
    remember,
    revise,
)
from memory.job_queue import UNDER_WAY, announce_outcome
from memory.model_calls import abridged
from memory.models import MemoryItem
from memory.project_settings import require_unpaused, stored_settings
from memory.proposals import imported_messages
from memory.proposals.imported_messages import FRAME, PastMessage
from memory.proposals.style_guide import known_memories
from memory.reflection.turn import Change
from memory.secret_formats import holds_secret
from memory.small_model import imported_messages as guided

# In tokens. The rest of a longer one is, nearly always, what the writer pasted.
LONGEST_MESSAGE = 400
AT_A_TIME = 500
SAMPLE = 500


class Estimate(Schema):
    messages: int = Field(description="Your imported messages that have not been read yet.")
    model: str = Field(description="The one that would read them. Empty if none is chosen.")
    tokens: int
    paid: bool
    cost: float | None = Field(description="In US dollars. Null if the model's price is not known.")


class Progress(Schema):
    status: Literal["none", "running", "paused", "failed", "stopped", "done"]
    done: int = Field(default=0, description="Messages that have been read, of `total`.")
    total: int = 0
    proposed: int = 0
    error: str = ""


def _way(model: Model) -> Any:
    return guided if model.capabilities.needs_guidance else imported_messages


def _unread(user_id: UUID, project_id: UUID) -> QuerySet[Message]:
    return (
        Message.objects.standing()
        .filter(
            conversation__user=user_id, conversation__project=project_id, conversation__memory_paused=False
        )
        .filter(role=Message.Role.USER, off_record=False, extra__has_key=IMPORTED)
        .filter(sequence__gt=F("conversation__imported__read_to"))
        .order_by("created_at", "sequence")
    )


def _own_words(text: str) -> str:
    return abridged("\n".join(line for line in text.split("\n") if not holds_secret(line)), LONGEST_MESSAGE)


def estimate_reading(*, user: User, project: Project) -> Estimate:
    """From an even sample of the messages."""
    ids, model = list(_unread(user.pk, project.pk).values_list("pk", flat=True)), chosen_model(small=True)
    if not (ids and model):
        return Estimate(messages=len(ids), model=str(model or ""), tokens=0, paid=False, cost=0)
    sample = Message.objects.filter(pk__in=ids[:: len(ids) // SAMPLE + 1]).values_list("content", flat=True)
    sizes = [min(estimate(text), LONGEST_MESSAGE) for text in sample.iterator(20)]
    tokens = sum(sizes) * len(ids) // max(len(sizes), 1)
    cost = estimate_cost(model, *_way(model).tokens_for(model, messages=len(ids), tokens=tokens))
    return Estimate(
        messages=len(ids),
        model=str(model),
        tokens=cost.input_tokens + cost.output_tokens,
        paid=cost.paid,
        cost=None if cost.cost is None else float(cost.cost),
    )


def _reading_of(user: User, project: Project) -> QuerySet[MemoryReading]:
    return MemoryReading.objects.filter(member__user=user, member__project=project).select_related("job")


def progress_of(*, user: User, project: Project) -> Progress:
    if not (reading := _reading_of(user, project).first()):
        return Progress(status="none")
    job, figures = reading.job, {"done": reading.done, "total": reading.total, "proposed": reading.proposed}
    status: Any = "running" if job and job.status in UNDER_WAY else job.status if job else "stopped"
    status = "stopped" if status == Job.Status.DONE and reading.done < reading.total else status
    return Progress(status=status, error=job.error if job and status != "running" else "", **figures)


def start_reading(*, user: User, project: Project) -> None:
    """It goes on from where any earlier one ended."""
    if not (model := configured_model(small=True)):
        raise Conflict(_("No model is chosen yet. The studio's owner can choose one under Model."))
    _start(user, project, model)


@transaction.atomic
def _start(user: User, project: Project, model: Model) -> None:
    lock_project(project.pk)
    require_unpaused(project)
    if progress_of(user=user, project=project).status == "running":
        raise Conflict(_("Your conversations are being read already."))
    if not (total := _unread(user.pk, project.pk).count()):
        raise Refusal(_("You have no imported messages here that have not been read yet."))
    stop_reading(user=user, project=project)
    member = find(project.memberships.all(), user=user)
    # In a lane of its own, or reflection would wait for hours.
    arguments = {"user_id": str(user.pk), "member_id": str(member.pk), "ticket": str(uuid4())}
    arguments["model_name"] = str(model)
    job = queue.enqueue(kind="past_reading", lane=f"past:{member.pk}", arguments=arguments)
    values = {"job": job, "total": total, "done": 0, "proposed": 0}
    MemoryReading.objects.update_or_create(member=member, defaults=values)


def stop_reading(*, user: User, project: Project) -> None:
    """What has been proposed stays. The answer to a call that is under way is dropped."""
    jobs = Job.objects.filter(pk__in=_reading_of(user, project).values("job"))
    jobs.exclude(status=Job.Status.DONE).delete()


async def read_past(user_id: str, member_id: str, ticket: str, model_name: str) -> None:
    own = MemoryReading.objects.filter(member=UUID(member_id), job__arguments__ticket=ticket)
    if not (
        member := await in_db(Membership.objects.filter(pk=member_id).select_related("user", "project").first)
    ):
        return
    async with model_for_job(member.user_id, member.project_id) as model:
        # The writer saw the cost on that one. On another, they are asked again.
        if str(model) != model_name:
            return
        way = _way(model)
        parts = _parts(member, way.part_size(model))
        while await in_db(_may_go_on, own, member):
            if not (part := await in_db(next, parts, None)):
                await in_db(own.update, done=F("total"))
                for reading in await in_db(lambda: list(own)):
                    await in_db(announce_outcome, member.user_id, "proposed", reading.proposed)
                return
            try:
                changes = await way.changes_in(
                    model, part, await in_db(known_memories, member.user, member.project)
                )
            except ModelError as error:
                # A part that the provider will not read must not keep the rest from being read.
                if error.fault is not Fault.FILTERED:
                    raise
                changes = []
            await in_db(_store, own, member, part, changes)


def _may_go_on(own: QuerySet[MemoryReading], member: Membership) -> bool:
    return (
        own.exists()
        and may_edit(member.user, member.project_id)
        and not stored_settings(member.project).paused
    )


def _parts(member: Membership, size: int) -> Iterator[list[PastMessage]]:
    """Each part's texts are read when its turn comes, so a conversation that was deleted meanwhile is not sent."""
    unread = _unread(member.user_id, member.project_id)
    ids = list(unread.values_list("pk", flat=True))
    fields = ("pk", "conversation", "sequence", "conversation__title", "created_at", "content")
    start = 0
    while start < len(ids):
        part: list[PastMessage] = []
        wanted, used = ids[start : start + min(size // FRAME + 1, AT_A_TIME)], 0
        rows = {row[0]: row for row in unread.filter(pk__in=wanted).values_list(*fields)}
        for pk in wanted:
            if row := rows.get(pk):
                conversation_id, sequence, title, at, text = row[1:]
                message = PastMessage(pk, conversation_id, sequence, _own_words(title), at, _own_words(text))
                used += estimate(message.title + message.words) + FRAME
                if part and used > size:
                    break
                part.append(message)
            start += 1
        if part:
            yield part


@transaction.atomic
def _store(
    own: QuerySet[MemoryReading],
    member: Membership,
    part: Sequence[PastMessage],
    changes: Sequence[tuple[PastMessage, Change]],
) -> None:
    lock_project(member.project_id)
    if not _may_go_on(own, member):
        return
    waiting = member.project.memories.filter(owner=member.user, status=PROPOSED, private=True)
    before = waiting.count()
    for past, change in changes:
        if message := _unread(member.user_id, member.project_id).filter(pk=past.id).first():
            with suppress(Refusal), transaction.atomic():
                _propose(member, change, Source(message, change.quote))
    for conversation_id, sequence in {each.conversation_id: each.sequence for each in part}.items():
        ImportedConversation.objects.filter(pk=conversation_id, read_to__lt=sequence).update(read_to=sequence)
    for reading in own.all():
        reading.done = min(reading.done + len(part), reading.total)
        reading.proposed = max(reading.proposed + waiting.count() - before, 0)
        reading.save(update_fields=["done", "proposed"])


def _propose(member: Membership, change: Change, source: Source) -> None:
    around = memories_for(member.user, member.project)
    target = around.filter(pk=change.target.pk).exclude(status=FORGOTTEN).first() if change.target else None
    if target and _said_at(target) > source.message.created_at:
        return
    is_known = around.filter(content=" ".join(change.text.split())).exists()
    if target and target.status == PROPOSED and target.private:
        if change.op == "replace" and not is_known:
            target.withdraws = False
            revise(memory=target, content=change.text, source=source)
        elif change.text != target.content:
            # Not forgotten, which would count as the writer's No if they take it up again later.
            target.status = FORGOTTEN
            announce_memory(target)
            target.delete()
        return
    rival = target if target and target.status == ACTIVE else None
    if not is_known and (rival or change.op != "forget"):
        remember(
            user=member.user,
            project=member.project,
            content=change.text,
            source=source,
            status=PROPOSED,
            private=True,
            contradicts=rival,
            withdraws=change.op == "forget",
        )


def _said_at(memory: MemoryItem) -> datetime:
    """Approving a proposal does not make its statement any newer."""
    message = memory.message
    return message.created_at if message and IMPORTED in message.extra else memory.stated_at
