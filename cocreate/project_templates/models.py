from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.documents.models import MAX_BRIEF, Document


class Template(Record):
    """The phases and documents that a new project starts with."""

    key = models.SlugField(
        _("key"), blank=True, help_text=_("A name for the API, such as course. The id works too.")
    )
    name = models.CharField(_("name"), max_length=200)
    description = models.CharField(_("description"), max_length=300, blank=True)
    language = models.CharField(_("language"), max_length=10, choices=settings.LANGUAGES, blank=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="templates",
        verbose_name=_("owner"),
        help_text=_("Leave empty to offer the template to everyone."),
    )
    offered = models.BooleanField(_("offered"), default=True)
    is_system = models.BooleanField(_("built in"), default=False, editable=False)

    class Meta:
        ordering = ["-is_system", "key", "name"]
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=~models.Q(key=""), name="template_key")
        ]
        verbose_name = _("template")
        verbose_name_plural = _("templates")

    def __str__(self) -> str:
        return self.name


class TemplatePhase(Record):
    template = models.ForeignKey(Template, models.CASCADE, related_name="phases")
    position = models.PositiveIntegerField(_("order"), default=0)
    name = models.CharField(_("name"), max_length=100)
    guidance = models.TextField(_("guidance for the agent"), max_length=4000, blank=True)

    class Meta:
        ordering = ["position", "created_at"]
        verbose_name = _("phase")
        verbose_name_plural = _("phases")

    def __str__(self) -> str:
        return self.name


class TemplateDocument(Record):
    """It refers to others by name, so that a whole template can be typed into one form."""

    template = models.ForeignKey(Template, models.CASCADE, related_name="documents")
    position = models.PositiveIntegerField(_("order"), default=0)
    name = models.CharField(_("name"), max_length=200)
    phase = models.CharField(
        _("phase"), max_length=100, blank=True, help_text=_("The name of one of the phases.")
    )
    brief = models.TextField(_("brief"), max_length=MAX_BRIEF, blank=True)
    builds_on = models.TextField(
        _("builds on"), blank=True, help_text=_("Names of documents, one on each line.")
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Document.Kind, default=Document.Kind.MARKDOWN)
    language = models.CharField(_("programming language"), max_length=30, blank=True)
    text = models.TextField(_("text"), blank=True)

    class Meta:
        ordering = ["position", "created_at"]
        verbose_name = _("document")
        verbose_name_plural = _("documents")

    def __str__(self) -> str:
        return self.name
