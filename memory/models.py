import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.conversations.models import Message, Run
from cocreate.db.rows import Record
from cocreate.documents.models import Document
from cocreate.projects.models import Membership, Phase, Project
from modes.models import AgentMode

MAX_LENGTH = 1000


def erase_quotes(collector: Collector, field: Any, rows: Any, using: str) -> None:
    """Like SET_NULL, for a message. Its words also leave these rows, and the rows that copied them from these."""
    is_undo = models.Q(action=MemoryChange.Action.UNDONE)
    # An undo names the turn that was taken back, but has the quote from before that turn.
    said = list(rows.exclude(is_undo) if rows.model is MemoryChange else rows)
    same = models.Q(
        owner__in={each.owner_id for each in said}, quote__in={each.quote for each in said} - {""}
    )
    for table, copied in (
        (MemoryItem, models.Q(message=None)),
        (MemoryChange, models.Q(message=None) | is_undo),
    ):
        own = [each.pk for each in said if isinstance(each, table)]
        keys: list[Any] = [*own, *table.objects.filter(same, copied).values_list("pk", flat=True)]
        collector.add_field_update(table._meta.get_field("quote"), "", table.objects.filter(pk__in=keys))
    models.SET_NULL(collector, field, rows, using)


class MemoryItem(Record):
    """Something that every mode should know. It has no embedding or category: the model sees them all."""

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        PROPOSED = "proposed", _("Proposed")
        FORGOTTEN = "forgotten", _("Forgotten")

    class Search(models.TextChoices):
        DUE = "due"
        # The project was too long for one call, so only its likeliest passages were read.
        PARTIAL = "partial"

    project = models.ForeignKey(
        Project,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="memories",
        verbose_name=_("project"),
        help_text=_("Leave empty for a memory that holds in all of its owner's projects."),
    )
    # Who said it. Only they may read its quote. Null once their account is gone.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="memories", verbose_name=_("owner")
    )
    sequence = models.PositiveBigIntegerField(editable=False, db_index=True)
    content = models.TextField(_("content"), max_length=MAX_LENGTH)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.ACTIVE)
    pinned = models.BooleanField(
        _("pinned"),
        default=False,
        help_text=_("Always goes into the prompt, and reflection never changes it."),
    )
    source_mode = models.ForeignKey(
        AgentMode, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("source mode")
    )
    source_phase = models.ForeignKey(
        Phase, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("source phase")
    )
    related_blocks = models.ManyToManyField(
        Document, blank=True, related_name="+", verbose_name=_("documents")
    )
    binds_only = models.BooleanField(
        _("only for these documents"),
        default=False,
        help_text=_("Left out when any other document is written or checked."),
    )
    is_view = models.BooleanField(
        _("a mode's view"), default=False, help_text=_("What the mode found, not what the writer wishes.")
    )
    private = models.BooleanField(
        _("private"),
        default=False,
        help_text=_("The project's other members and their agents do not see it."),
    )
    # The name of the token with which another program added it.
    via = models.CharField(max_length=100, blank=True, editable=False)
    suggest_global = models.BooleanField(default=False, editable=False)
    # One that reflection could not replace unasked. Of a proposal, the one that it would replace.
    contradicts = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    # It says only that the one that it contradicts no longer holds, and so goes when that one goes.
    withdraws = models.BooleanField(default=False, editable=False)
    # The writer chose that it holds in this project, and the global one that it contradicts in the others.
    overrides = models.BooleanField(default=False, editable=False)
    consolidated = models.BooleanField(default=False, editable=False)
    # The last day that it names, after which consolidation asks whether it still matters.
    last_day = models.DateField(null=True, editable=False)
    # For passages that still say what it said before.
    search = models.CharField(max_length=10, choices=Search, blank=True, editable=False)
    quote = models.TextField(_("quote"), blank=True)
    message = models.ForeignKey(Message, erase_quotes, null=True, blank=True, related_name="+")
    # When the user last had their say on it. Reflection on an earlier message must not undo that.
    stated_at = models.DateTimeField(default=timezone.now, editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["sequence"]
        verbose_name = _("memory")
        verbose_name_plural = _("memories")

    def __str__(self) -> str:
        return Truncator(self.content).chars(100)

    @property
    def is_shared(self) -> bool:
        """Whether the project's other members may read it."""
        return bool(self.project_id) and not self.private

    def as_it_stands(self) -> dict[str, Any]:
        """What each of its changes records."""
        recorded = ("content", "status", "project_id", "owner_id", "binds_only", "private", "quote")
        return {name: getattr(self, name) for name in recorded}

    def rival_for(self, user: User) -> "MemoryItem | None":
        """The one that it contradicts, unless that is another member's global one or has left the project."""
        rival = self.contradicts
        shared = rival and rival.project_id and rival.project_id == self.project_id
        return rival if shared or (rival and rival.owner_id == user.pk) else None

    def question_for(self, user: User) -> "MemoryItem | None":
        """Its rival, for as long as both hold and the writer has not said which should."""
        rival = self.rival_for(user)
        return (
            rival
            if rival and rival.status == self.status == self.Status.ACTIVE and not self.overrides
            else None
        )


class OutdatedPassage(models.Model):
    """A passage that still said the old thing when its memory changed."""

    memory = models.ForeignKey(MemoryItem, models.CASCADE, related_name="outdated_passages")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class ProjectMemory(models.Model):
    """A project's switches. Without a row, the defaults hold."""

    project = models.OneToOneField(
        Project, models.CASCADE, primary_key=True, related_name="+", verbose_name=_("project")
    )
    paused = models.BooleanField(_("paused"), default=False)
    # The end of the last pause. No habit is learned from what was done before.
    resumed_at = models.DateTimeField(null=True, editable=False)
    check_drafts = models.BooleanField(
        _("check what the agent writes"),
        null=True,
        blank=True,
        help_text=_("Unknown means on, except with a model that needs guidance."),
    )

    class Meta:
        verbose_name = _("memory setting")
        verbose_name_plural = _("memory settings")

    def __str__(self) -> str:
        return str(self.project)


class HabitCheck(models.Model):
    """How far a member's edits and rejections have been read for habits."""

    member = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="+")
    # The time of their last edit or rejection that the sweep has counted.
    counted_to = models.DateTimeField(null=True)
    # The keys of the pairs that the model has seen.
    seen = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.pk)


class Consolidation(Record):
    """One pass over a project's memories: the steps that the model planned, and whether they were taken."""

    class Status(models.TextChoices):
        PLANNING = "planning", _("Planning")
        PLANNED = "planned", _("Previewed")
        APPLIED = "applied", _("Applied")

    project = models.ForeignKey(
        Project, models.CASCADE, related_name="consolidations", verbose_name=_("project")
    )
    preview = models.BooleanField(
        _("preview only"), default=True, help_text=_("Nothing changes until you apply it.")
    )
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PLANNING)
    steps = models.JSONField(default=list)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("consolidation")
        verbose_name_plural = _("consolidations")

    def __str__(self) -> str:
        return str(self.project)


class MemoryChange(models.Model):
    """A memory as it stood after one change, so that a bad update loses nothing."""

    class Action(models.TextChoices):
        ADDED = "added", _("Remembered")
        PROPOSED = "proposed", _("Proposed")
        REPLACED = "replaced", _("Changed")
        EDITED = "edited", _("Edited")
        FORGOTTEN = "forgotten", _("Forgotten")
        RESTORED = "restored", _("Restored")
        APPROVED = "approved", _("Approved")
        PINNED = "pinned", _("Pinned")
        UNPINNED = "unpinned", _("Unpinned")
        MOVED = "moved", _("Moved")
        SHARED = "shared", _("Shared")
        MERGED = "merged", _("Merged")
        OUTDATED = "outdated", _("Superseded")
        EXPIRED = "expired", _("Expired")
        UNDONE = "undone", _("Undone")

    memory = models.ForeignKey(MemoryItem, models.CASCADE, related_name="changes", verbose_name=_("memory"))
    action = models.CharField(_("change"), max_length=10, choices=Action, default=Action.EDITED)
    content = models.TextField(_("content"))
    status = models.CharField(_("status"), max_length=10, choices=MemoryItem.Status)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    binds_only = models.BooleanField(default=False)
    private = models.BooleanField(default=False)
    quote = models.TextField(_("quote"), blank=True)
    # The user's message whose turn made the change.
    message = models.ForeignKey(Message, erase_quotes, null=True, related_name="+")
    consolidation = models.ForeignKey(Consolidation, models.SET_NULL, null=True, related_name="changes")
    # The name of the token with which another program made the change.
    via = models.CharField(max_length=100, blank=True, editable=False)
    # The changes of one step are undone together.
    step = models.UUIDField(default=uuid.uuid4, db_index=True)
    undone = models.BooleanField(_("undone"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]
        verbose_name = _("change")
        verbose_name_plural = _("history")

    def __str__(self) -> str:
        return self.get_action_display()

    def describes(self, memory: MemoryItem) -> bool:
        """Whether the memory still stands as this change left it."""
        return (self.content, self.status) == (memory.content, memory.status)

    def before(self) -> "MemoryChange | None":
        return MemoryChange.objects.filter(memory=self.memory_id, pk__lt=self.pk).last()


class Recall(models.Model):
    """Which memories a run was given. History tells, unless some were left out."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    last_change = models.PositiveBigIntegerField()
    chosen = models.JSONField(null=True)
    # A `preselection.Selection`, which the conversation's next run may use again.
    selection = models.JSONField(null=True)

    def __str__(self) -> str:
        return str(self.pk)
