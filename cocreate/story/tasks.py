"""The sweep that keeps notes up to date, and decides what may be read unasked."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q, Sum
from django.db.models.functions import Length
from django.utils import timezone

from cocreate.celery import app
from cocreate.documents.models import Document, Version
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import chosen_model, configured_model
from cocreate.llm.usage import is_paid
from cocreate.projects.models import Membership, Project
from cocreate.story.costs import MOST_UNASKED, Backlog, backlog_of, is_free_and_quick, tokens_to_read
from cocreate.story.edit_tracking import lock, place_facts, prose_in
from cocreate.story.jobs import announce_story, may_spend, queue_round
from cocreate.story.models import Story, Subject

# In characters. A shorter project fits into a prompt, and gains little from notes.
WORTH_NOTES = 20_000


def reads_unasked(story: Story, backlog: Backlog, model: Model) -> bool:
    is_agreed = not is_paid(model) or story.agreed_model == str(model)
    is_little = is_free_and_quick(model) or tokens_to_read(backlog, model) <= MOST_UNASKED
    return story.automatic and is_agreed and is_little and may_spend(story.user, story)


@app.task
def sweep() -> None:
    quiet_since = timezone.now() - timedelta(seconds=settings.STORY_QUIET_SECONDS)
    _begin_stories(quiet_since)
    # A document that is deleted takes its facts along, but not their subjects.
    Subject.objects.filter(story__task="", facts=None, corrected=False).delete()
    idle = Story.objects.filter(task="").filter(
        Q(automatic=True) | Q(pk__in=Story.objects.exclude(readings=None))
    )
    for story in idle.exclude(project__status=Project.Status.BINNED).select_related("user"):
        documents = prose_in(story.project_id)
        is_behind = ~Q(reading__digest=F("digest")) | Q(reading__unread__gt=0)
        if documents.filter(is_behind | Q(reading__synopsis_is_due=True, reading__corrected=False)).exists():
            edited_at = documents.aggregate(at=Max("updated_at"))["at"]
            if edited_at <= quiet_since:
                _catch_up(story, edited_at)


def _begin_stories(quiet_since: datetime) -> None:
    """For long projects that are being written in, if the model costs nothing and does not take hours."""
    # The first test looks nothing up, which spares an idle server the tables of prices.
    if not ((model := configured_model(small=True)) and is_free_and_quick(model)):
        return
    recent = Version.objects.filter(created_at__gt=quiet_since - timedelta(hours=1)).values("document")
    written_in = Document.objects.filter(pk__in=recent).values("project")
    for project in Project.objects.filter(pk__in=written_in, story=None):
        length = prose_in(project.pk).aggregate(length=Sum(Length("text"), default=0))["length"]
        owner = project.memberships.filter(role=Membership.Role.OWNER).order_by("created_at").first()
        if owner and length >= WORTH_NOTES:
            Story.objects.get_or_create(project=project, defaults={"user": owner.user})


def _catch_up(story: Story, edited_at: datetime) -> None:
    if place_facts(story):
        announce_story(story)
    # What has failed is tried again only after another edit.
    if not story.automatic or (story.halted_at and story.halted_at > edited_at):
        return
    backlog, model = backlog_of(story.project_id), chosen_model(small=True)
    if model and backlog.needs_reading and reads_unasked(story, backlog, model):
        with transaction.atomic():
            if (current := lock(story)).automatic and current.ticket == story.ticket:
                current.task, current.stage, current.error = Story.Task.READ, Story.Stage.READING, ""
                queue_round(current, to_read=tokens_to_read(backlog, model))
