from typing import Self
from urllib.parse import urlsplit

from django.db import models
from django.utils.translation import gettext_lazy as _
from encrypted_fields.fields import EncryptedTextField

from cocreate.db.rows import Record
from cocreate.documents.models import Attachment, Document
from cocreate.projects.models import Project


class EngineKind(models.TextChoices):
    EXA = "exa", "Exa"
    SEARXNG = "searxng", "SearXNG"


class SearchSettings(models.Model):
    """The studio's one row. A blank field leaves the matter to the environment."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    engine = models.CharField(_("search engine"), max_length=20, choices=EngineKind, blank=True)
    exa_key = EncryptedTextField(_("API key"), null=True, blank=True)
    searxng_url = models.CharField(_("address"), max_length=500, blank=True)
    allowed = models.TextField(_("allowed addresses"), blank=True)
    contact = models.CharField(_("contact"), max_length=200, blank=True)

    class Meta:
        verbose_name = verbose_name_plural = _("web search settings")

    def __str__(self) -> str:
        return str(self._meta.verbose_name)

    @classmethod
    def load(cls) -> Self:
        return cls.objects.first() or cls()

    @classmethod
    def change(cls, **fields: str | None) -> None:
        """Writes these fields alone, so that an unreadable key is not encrypted a second time."""
        cls.objects.get_or_create(pk=1)
        cls.objects.update(**fields)

    @property
    def key_is_unreadable(self) -> bool:
        """With another secret key, the field silently gives back the Fernet token."""
        return (self.exa_key or "").startswith("gAAAAA")


class Source(Record):
    """A page that was found or read for a project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources", verbose_name=_("project"))
    number = models.PositiveIntegerField(_("number"))
    url = models.TextField(_("address"))
    title = models.CharField(_("title"), max_length=300)
    text = models.TextField(_("text"), blank=True)
    author = models.CharField(max_length=300, blank=True)
    published = models.CharField(max_length=300, blank=True)
    # What an editor typed in the Sources panel to get it. Never the agent's query, which is part of a conversation.
    looked_up_as = models.TextField(blank=True)
    # The row stays, so that its number never comes to mean another page.
    removed = models.BooleanField(_("removed"), default=False)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="source_number")]
        verbose_name = _("source")
        verbose_name_plural = _("sources")

    def __str__(self) -> str:
        return self.title

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class CitationCheck(Record):
    """What the text of a source or an attachment says about one sentence that cites it."""

    class Verdict(models.TextChoices):
        SUPPORTED = "supported", _("Supported")
        PARTLY = "partly", _("Partly supported")
        CONTRADICTED = "contradicted", _("The source says otherwise")
        UNSUPPORTED = "unsupported", _("No supporting passage")
        MISQUOTED = "misquoted", _("The model's quotation is not in the source")
        # No row has these two.
        UNAVAILABLE = "unavailable", _("The source's text is not available")
        UNCHECKED = "unchecked", _("Not checked yet")

    document = models.ForeignKey(Document, models.CASCADE, related_name="citation_checks")
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="citation_checks")
    attachment = models.ForeignKey(Attachment, models.CASCADE, null=True, related_name="+")
    # Of the sentence and the cited text.
    digest = models.CharField(max_length=64)
    verdict = models.CharField(max_length=12, choices=Verdict, default=Verdict.UNSUPPORTED)
    quotation = models.TextField(blank=True)
    note = models.TextField(blank=True)
    # The ranges of the cited text that are still to be read. The verdict stands once there are none.
    unread = models.JSONField(default=list)
    # Only the likeliest ranges were to be read.
    is_partial = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.get_verdict_display()
