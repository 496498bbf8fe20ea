from collections.abc import Sequence

from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.projects.models import Project
from modes.models import AgentMode


class Image(Record):
    # That of a private attachment has a conversation instead.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="images")
    conversation = models.ForeignKey(
        "conversations.Conversation", models.CASCADE, null=True, related_name="+"
    )
    file = models.FileField(upload_to="images")
    content_type = models.CharField(max_length=20)

    class Meta:
        verbose_name = _("image")
        verbose_name_plural = _("images")

    def __str__(self) -> str:
        return str(self.pk)


class Attachment(Record):
    """Reference material: a file's text, or an image.

    It belongs to just one of a project, a conversation and a mode, so no query of a project's finds a private one.
    """

    project = models.ForeignKey(
        Project, models.CASCADE, null=True, related_name="attachments", verbose_name=_("project")
    )
    conversation = models.ForeignKey(
        "conversations.Conversation",
        models.CASCADE,
        null=True,
        related_name="attachments",
        verbose_name=_("conversation"),
    )
    mode = models.ForeignKey(
        AgentMode, models.CASCADE, null=True, related_name="reference_files", verbose_name=_("mode")
    )
    name = models.CharField(_("name"), max_length=200)
    text = models.TextField(_("text"), blank=True)
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+", verbose_name=_("image"))
    # Of what the file's conversion left out. They are not stored.
    warnings: Sequence[str] = ()

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("attachment")
        verbose_name_plural = _("attachments")

    def __str__(self) -> str:
        return self.name


class ExportSettings(Record):
    """How a project's exports look. A project without a row has the defaults."""

    class Paper(models.TextChoices):
        A4 = "a4", "A4"
        LETTER = "letter", "US Letter"

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    paper = models.CharField(max_length=10, choices=Paper, default=Paper.A4)
    author = models.CharField(_("author"), max_length=200, blank=True)
    # A tag such as "fr-CA". Without one, it is guessed from the script.
    language = models.CharField(max_length=20, blank=True)
    cover = models.ForeignKey(Image, models.SET_NULL, null=True, related_name="+")
    word_template_name = models.CharField(max_length=200, blank=True)
    word_template = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return str(self.project_id)
