import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db import Record


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)


class ApiToken(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name


class CreatorProfile(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="creator_profiles", verbose_name=_("user"))
    name = models.CharField(_("name"), max_length=100)
    voice = models.TextField(_("voice"), max_length=2000, blank=True)
    audience = models.TextField(_("audience"), max_length=2000, blank=True)
    avoid = models.TextField(_("things to avoid"), max_length=2000, blank=True)
    sample = models.TextField(_("writing sample"), max_length=20_000, blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("creator profile")
        verbose_name_plural = _("creator profiles")

    def __str__(self) -> str:
        return self.name


class Tally(models.Model):
    """How often something has happened in a period."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
