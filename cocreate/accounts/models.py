import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record

MAX_SAMPLES = 10
MAX_SAMPLE_LENGTH = 100_000


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)


class ApiToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    project = models.ForeignKey(
        "projects.Project", models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("project")
    )
    read_only = models.BooleanField(_("read only"), default=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class CreatorProfile(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="creator_profiles", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    voice = models.TextField(_("voice"), max_length=2000, blank=True)
    audience = models.TextField(_("audience"), max_length=2000, blank=True)
    avoid = models.TextField(_("things to avoid"), max_length=2000, blank=True)
    sample = models.TextField(_("writing sample"), max_length=20_000, blank=True)
    # The model writes this from the samples. It is apart from `voice`, which holds the writer's own words.
    description = models.TextField(_("description of the voice"), max_length=4000, blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("creator profile")
        verbose_name_plural = _("creator profiles")

    def __str__(self) -> str:
        return self.name


class WritingSample(Record):
    """A copy of a document's or a file's text. Unlike the rest of its profile, only its writer's agent sees it."""

    profile = models.ForeignKey(
        CreatorProfile, models.CASCADE, related_name="samples", verbose_name=_("creator profile")
    )
    name = models.CharField(_("name"), max_length=200)
    text = models.TextField(_("text"), max_length=MAX_SAMPLE_LENGTH)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("writing sample")
        verbose_name_plural = _("writing samples")

    def __str__(self) -> str:
        return self.name


class RateLimitCounter(models.Model):
    """The hits of one rate limit in its current period."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
