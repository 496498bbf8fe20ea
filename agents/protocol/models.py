"""What the LangGraph protocol knows of a mode, a conversation or a run, and the studio has no place for."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import ApiToken
from cocreate.conversations.models import Conversation, Run
from cocreate.db.rows import Record
from cocreate.documents.models import Document
from cocreate.projects.models import Project
from modes.models import AgentMode


class Assistant(models.Model):
    """For a mode that has no row, the defaults hold."""

    mode = models.OneToOneField(AgentMode, models.CASCADE, primary_key=True, related_name="assistant")
    graph_id = models.CharField(max_length=20, default="agent")
    made_by_client = models.BooleanField(default=False)
    config = models.JSONField(default=dict)
    metadata = models.JSONField(default=dict)
    version = models.PositiveIntegerField(default=1)
    # Its record at each version.
    versions = models.JSONField(default=list)

    class Meta:
        verbose_name = _("assistant")

    def __str__(self) -> str:
        return str(self.mode)


class Home(Record):
    """The project for an assistant's threads that name none."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    assistant_id = models.UUIDField()
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "assistant_id"], name="one_home")]

    def __str__(self) -> str:
        return str(self.project)


class Thread(Record):
    """From its first turn on it has a conversation, with the same id."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="threads")
    conversation = models.OneToOneField(Conversation, models.CASCADE, null=True, related_name="thread")
    metadata = models.JSONField(default=dict)
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")
    # What the client last had of the document. See `artifacts.Screen`.
    screen = models.JSONField(default=dict)
    # The versions that only record a client's move to an older one, as [document id, number].
    moves = models.JSONField(default=list)
    # What a graph other than `agent` left.
    values = models.JSONField(default=dict)
    state_updates = models.PositiveIntegerField(default=0)
    # Made for one run, and deleted after it.
    temporary = models.BooleanField(default=False)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("thread")

    def __str__(self) -> str:
        return str(self.pk)


def cascade_to_runs(collector: Collector, field: Any, rows: Any, using: str) -> None:
    """A run that is no turn has no conversation to be deleted with."""
    models.CASCADE(collector, field, rows, using)
    models.CASCADE(collector, field, Run.objects.filter(thread_run__in=rows, conversation=None), using)


def cancel_waiting_runs(collector: Collector, field: Any, rows: Any, using: str) -> None:
    """Like SET_NULL, for a token. A run that it scheduled would otherwise act after it is revoked."""
    waiting = Run.objects.filter(thread_run__in=rows, status=Run.Status.PENDING)
    collector.add_field_update(Run._meta.get_field("status"), Run.Status.INTERRUPTED, waiting)
    models.SET_NULL(collector, field, rows, using)


# Or Django would first load every run that the token has ever started.
cancel_waiting_runs.lazy_sub_objs = True  # type: ignore[attr-defined]


class ThreadRun(Record):
    """What a client asked of a run, and its place in its thread's queue. Its status and lease are the `studio_run`'s."""

    thread = models.ForeignKey(Thread, cascade_to_runs, related_name="runs")
    studio_run = models.OneToOneField(Run, models.CASCADE, related_name="thread_run")
    token = models.ForeignKey(ApiToken, cancel_waiting_runs, null=True, related_name="+")
    number = models.PositiveIntegerField()
    assistant_id = models.UUIDField()
    graph_id = models.CharField(max_length=20)
    metadata = models.JSONField(default=dict)
    kwargs = models.JSONField(default=dict)
    multitask_strategy = models.CharField(max_length=10)
    due_at = models.DateTimeField()
    # Whether all that it did is to be taken back when it ends.
    rolls_back = models.BooleanField(default=False)
    error_type = models.CharField(max_length=100, blank=True)
    updated_at = models.DateTimeField(auto_now=True)

    # Further columns for an account's export.
    exported_with = {"status": models.F("studio_run__status"), "error": models.F("studio_run__error")}

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["thread", "number"], name="thread_run_number")]
        verbose_name = _("run")

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def error(self) -> dict[str, str]:
        run = self.studio_run
        return {"error": self.error_type, "message": run.error} if run.status == Run.Status.ERROR else {}

    @property
    def is_resumable(self) -> bool:
        return bool(self.kwargs["stream_resumable"])

    @property
    def configurable(self) -> dict[str, Any]:
        return dict(self.kwargs["config"].get("configurable", {}))


class Frame(models.Model):
    """An event of a resumable run, kept until its thread's next run starts."""

    run = models.ForeignKey(ThreadRun, models.CASCADE, related_name="frames")
    number = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return str(self.number)


class StoreItem(Record):
    """A user's own data or, at an address of the studio's, what the client last had from there."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="store_items")
    # Its labels, joined by dots.
    namespace = models.CharField(max_length=400)
    key = models.CharField(max_length=200)
    value = models.JSONField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "namespace", "key"], name="store_address")]

    def __str__(self) -> str:
        return f"{self.namespace} {self.key}"
