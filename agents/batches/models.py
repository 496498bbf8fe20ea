from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.models import Document, Suggestion
from cocreate.projects.models import Project

MAX_INSTRUCTION = 2000


class Batch(Record):
    """One piece of work on many documents. It spends nothing until someone has seen its cost and started it."""

    class Kind(models.TextChoices):
        INSTRUCTION = "instruction", _("One instruction for many documents")
        TRANSLATION = "translation", _("Update translations")
        CITATIONS = "citations", _("Check citations")

    class Status(models.TextChoices):
        ESTIMATED = "estimated", _("Not started")
        RUNNING = "running", _("Running")
        STOPPED = "stopped", _("Stopped")
        DONE = "done", _("Done")

    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    # Who last started it. It obeys their memories, and its calls are charged to them.
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind)
    instruction = models.TextField(blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.ESTIMATED)
    # The model that it was estimated for or started on. It does not move to another by itself, since that may cost more.
    model = models.CharField(max_length=300, blank=True)
    # It was started with a token that is limited to the project, and so gets none of the user's global memories.
    project_only = models.BooleanField(default=False)
    # Why it stopped by itself.
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("batch")
        verbose_name_plural = _("batches")

    def __str__(self) -> str:
        return self.instruction or self.get_kind_display()


class BatchItem(Record):
    """The work on one document."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    # Why its last step failed. It stays while the document waits for another try.
    error = models.TextField(blank=True)
    # Estimated for all of it.
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    # From 0 to 1.
    progress = models.FloatField(default=0)
    # How many steps have been saved, so that two workers cannot both save the same one.
    steps = models.PositiveIntegerField(default=0)
    # The changes for which no place was found, or whose passage was edited meanwhile.
    left_out = models.PositiveIntegerField(default=0)
    suggestions = models.ManyToManyField(Suggestion, related_name="batch_items")
    # What its kind of work needs to go on. Empty once it is done.
    state = models.JSONField(default=dict)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return str(self.document)
