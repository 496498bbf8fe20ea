from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from encrypted_fields.fields import EncryptedTextField

from cocreate.db.rows import Record


class ModelProfile(Record):
    """The settings saved for one provider. The active profile is the studio's default."""

    provider = models.CharField(_("provider"), max_length=20)
    name = models.CharField(_("model"), max_length=500, blank=True)
    small_name = models.CharField(_("model for background work"), max_length=200, blank=True)
    base_url = models.CharField(_("address"), max_length=500, blank=True)
    api_key = EncryptedTextField(_("API key"), null=True, blank=True)
    # These three are null unless the user set them, and are then looked up.
    window = models.PositiveIntegerField(
        _("context window"), null=True, blank=True, validators=[MinValueValidator(4096)]
    )
    output_limit = models.PositiveIntegerField(
        _("output limit"), null=True, blank=True, validators=[MinValueValidator(256)]
    )
    sees = models.BooleanField(_("takes images"), null=True, blank=True)
    needs_guidance = models.BooleanField(_("needs guidance"), default=False)
    small_needs_guidance = models.BooleanField(_("the background model needs guidance"), default=False)
    active = models.BooleanField(_("active"), default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["active"], condition=models.Q(active=True), name="one_active_profile"
            )
        ]
        verbose_name = _("model profile")
        verbose_name_plural = _("model profiles")

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def key_is_unreadable(self) -> bool:
        """With another secret key, the field silently gives back the Fernet token."""
        return bool(self.api_key and self.api_key.startswith("gAAAAA"))


class Usage(Record):
    """The tokens of one model call. It outlives the user, project and run that it names."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        related_name="+",
        db_index=False,
        verbose_name=_("user"),
    )
    project_id = models.UUIDField(_("project"), null=True, db_index=True)
    run_id = models.UUIDField(_("run"), null=True, db_index=True)
    model = models.CharField(_("model"), max_length=530)
    input_tokens = models.PositiveIntegerField(_("input tokens"))
    output_tokens = models.PositiveIntegerField(_("output tokens"))
    # At the price of that moment. Null if none was known.
    cost = models.DecimalField(_("cost in US dollars"), max_digits=14, decimal_places=8, null=True)
    estimated = models.BooleanField(_("estimated"), default=False)
    background = models.BooleanField(_("background work"), default=False)

    class Meta:
        indexes = [models.Index(fields=["user", "created_at"], name="usage_by_user_and_day")]
        verbose_name = _("token usage")
        verbose_name_plural = _("token usage")

    def __str__(self) -> str:
        return f"{self.model}: {self.input_tokens} + {self.output_tokens}"
