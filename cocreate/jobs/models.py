from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.token_limits import only_project


class Job(models.Model):
    """Background work. The row is the record; Celery's message only says that it may be due."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    kind = models.CharField(_("kind"), max_length=50)
    arguments = models.JSONField(_("arguments"), default=dict)
    lane = models.CharField(
        _("lane"), max_length=100, help_text=_("Jobs of one lane run one at a time, in order.")
    )
    # The limit of the token that caused it, which holds while it runs.
    only_project_id = models.UUIDField(null=True, default=only_project, editable=False)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    due_at = models.DateTimeField(_("due"), help_text=_("While the job runs, the end of its lease."))
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["status", "due_at"]), models.Index(fields=["lane", "status"])]
        constraints = [
            models.UniqueConstraint(
                fields=["lane"], condition=models.Q(status="running"), name="one_job_per_lane"
            )
        ]
        verbose_name = _("job")
        verbose_name_plural = _("jobs")

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
