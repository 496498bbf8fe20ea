import re
from uuid import UUID

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.models import Suggestion, Version
from cocreate.projects.models import Membership, Project

SHOWN_AT_EACH_END = 100


def abridged(passage: str) -> str:
    """On one line. Of a long passage, its two ends."""
    line = " ".join(passage.split())
    if len(line) <= 3 * SHOWN_AT_EACH_END:
        return line
    first, last = line[:SHOWN_AT_EACH_END], line[-SHOWN_AT_EACH_END:]
    # At a space, if one is near: Chinese has none.
    return f"{re.sub(r' [^ ]{0,20}$', '', first)} […] {re.sub(r'^[^ ]{0,20} ', '', last)}"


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
    # id of the user whose global memories the judge was told and may cite, or empty. `digest` is of the
    # judge's wording and the model.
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

    @property
    def panel(self) -> frozenset[tuple[str, str | None]]:
        """Who gave the score. Those of two reports can be compared only if this is the same."""
        return frozenset((each["key"], each.get("digest")) for each in self.verdicts if not each["error"])


class Finding(Record):
    """One passage or the whole text, with what the judges hold against it."""

    class Severity(models.IntegerChoices):
        MINOR = 1, _("Minor")
        MODERATE = 2, _("Moderate")
        SERIOUS = 3, _("Serious")

    report = models.ForeignKey(Report, models.CASCADE, related_name="findings")
    rank = models.PositiveIntegerField(_("rank"))
    # Empty for a finding on the whole.
    quote = models.TextField(_("quotation"), blank=True)
    # In the version's text. Null if the finding concerns the whole, or every place where the quotation stands.
    start = models.PositiveIntegerField(null=True, editable=False)
    severity = models.PositiveSmallIntegerField(_("severity"), choices=Severity)
    # Each has a `judge` and a `problem`. The fix is that of the first.
    remarks = models.JSONField(_("remarks"))
    # Empty to cut the passage. The quotation itself if no judge had better words.
    fix = models.TextField(_("fix"), blank=True)
    suggestion = models.ForeignKey(Suggestion, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["rank"]
        verbose_name = _("finding")
        verbose_name_plural = _("findings")

    def __str__(self) -> str:
        return self.excerpt or str(_("The whole text"))

    @property
    def excerpt(self) -> str:
        return abridged(self.quote)

    @property
    def has_fix(self) -> bool:
        return self.fix != self.quote

    @staticmethod
    def readable_by(user: User) -> Q:
        return Q(report__in=Report.objects.filter(Report.readable_by(user)))
