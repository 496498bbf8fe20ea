from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record


class AgentMode(Record):
    """A way of looking at the work. It changes the agent's identity, never its tools or its memory."""

    name = models.SlugField(_("name"), help_text=_("A fixed id for the API, such as fact-checker."))
    display_name = models.CharField(_("display name"), max_length=50)
    description = models.CharField(
        _("description"), max_length=300, blank=True, help_text=_("The tooltip of the mode switch.")
    )
    system_prompt = models.TextField(
        _("system prompt"),
        max_length=50_000,
        blank=True,
        help_text=_("Who the agent is in this mode. The shared rules and the memories are added to it."),
    )
    icon = models.CharField(
        _("icon"), max_length=40, blank=True, default="sparkles", help_text=_("An icon's name, or an emoji.")
    )
    model = models.CharField(
        _("model"),
        max_length=500,
        blank=True,
        help_text=_("As provider:name. Empty means the studio's model."),
    )
    is_system = models.BooleanField(_("built in"), default=False, editable=False)
    sort_order = models.IntegerField(_("order"), default=100)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="modes",
        verbose_name=_("owner"),
        help_text=_("Leave empty to offer the mode to everyone."),
    )
    archived = models.BooleanField(_("archived"), default=False)
    # Of the preset as it was applied. While the row still matches, an upgrade may bring a newer preset.
    preset_digest = models.CharField(max_length=64, blank=True, editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["sort_order", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "name"], condition=models.Q(archived=False), name="mode_name_per_owner"
            ),
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(owner=None, archived=False), name="shared_mode_name"
            ),
        ]
        verbose_name = _("mode")
        verbose_name_plural = _("modes")

    def __str__(self) -> str:
        return self.label

    def clean(self) -> None:
        if not self.archived:
            rivals = AgentMode.objects.filter(name__iexact=self.name, archived=False).exclude(pk=self.pk)
            if self.owner_id:
                rivals = rivals.filter(models.Q(owner=None) | models.Q(owner=self.owner_id))
            if rivals.exists():
                raise ValidationError(
                    gettext("There is already a mode named “%(name)s”.") % {"name": self.name}
                )

    @property
    def label(self) -> str:
        return gettext(self.display_name) if self.is_system else self.display_name

    @property
    def tooltip(self) -> str:
        return gettext(self.description) if self.is_system and self.description else self.description


class QuickAction(Record):
    """A writer's own rewrite, one click away in the studio."""

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="quick_actions", verbose_name=_("owner")
    )
    title = models.CharField(_("title"), max_length=80)
    prompt = models.TextField(_("prompt"), max_length=10_000)
    include_memories = models.BooleanField(_("use the memories"), default=True)
    include_history = models.BooleanField(_("use the recent conversation"), default=True)
    include_preamble = models.BooleanField(
        _("use the standard preamble"),
        default=True,
        help_text=_(
            "It tells the model to keep the voice, facts and format unless the prompt says otherwise."
        ),
    )

    class Meta:
        ordering = ["title"]
        verbose_name = _("custom action")
        verbose_name_plural = _("custom actions")

    def __str__(self) -> str:
        return self.title
