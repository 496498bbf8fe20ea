from uuid import UUID

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db import Record
from cocreate.documents.models import Suggestion, Version
from cocreate.projects.models import Membership, Project


class OwnJudge(Record):
    """A project's further judge or, under a standard judge's key, its wording of that one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="judges", verbose_name=_("project"))
    key = models.CharField(max_length=40, editable=False)
    name = models.CharField(_("name"), max_length=50)
    prompt = models.TextField(_("prompt"), max_length=4000)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="judge_key")]
        verbose_name = _("judge")
        verbose_name_plural = _("judges")

    def __str__(self) -> str:
        return self.name


class Report(Record):
    version = models.ForeignKey(Version, models.CASCADE, related_name="reports", verbose_name=_("version"))
    # The mean of the judges that answered.
    score = models.FloatField(_("score"))
    # One for each judge: `key`, `name`, and `score` and `summary` or else `error`. `private_to` is the
    # id of the user whose global memories the judge was told and may cite, or empty.
    verdicts = models.JSONField(_("verdicts"))
    # Findings that were left out because their quotation is not in the text.
    misquoted = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("report")
        verbose_name_plural = _("reports")

    def __str__(self) -> str:
        return f"{self.version}: {self.score}"

    @staticmethod
    def readable_by(user: User) -> Q:
        """One that does not say whether it is private is for those who were members when it was made."""
        was_member = Membership.objects.filter(
            user=user, project=OuterRef("version__document__project"), created_at__lte=OuterRef("created_at")
        )
        return (
            Q(verdicts__0__private_to="")
            | Q(verdicts__0__private_to=str(user.pk))
            | Q(Exists(was_member), verdicts__0__private_to__isnull=True)
        )

    @property
    def private_to(self) -> UUID | None:
        user_id = self.verdicts and self.verdicts[0].get("private_to")
        return UUID(user_id) if user_id else None


class Finding(Record):
    """One passage, with all that the judges hold against it."""

    class Severity(models.IntegerChoices):
        MINOR = 1, _("Minor")
        MODERATE = 2, _("Moderate")
        SERIOUS = 3, _("Serious")

    report = models.ForeignKey(Report, models.CASCADE, related_name="findings")
    rank = models.PositiveIntegerField(_("rank"))
    quote = models.TextField(_("quotation"))
    severity = models.PositiveSmallIntegerField(_("severity"), choices=Severity)
    # Each has a `judge` and a `problem`.
    remarks = models.JSONField(_("remarks"))
    # Empty to cut the passage. The quotation itself if no judge had better words.
    fix = models.TextField(_("fix"), blank=True)
    suggestion = models.ForeignKey(Suggestion, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["rank"]
        verbose_name = _("finding")
        verbose_name_plural = _("findings")

    def __str__(self) -> str:
        return self.quote

    @staticmethod
    def readable_by(user: User) -> Q:
        return Q(report__in=Report.objects.filter(Report.readable_by(user)))
