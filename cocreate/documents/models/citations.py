from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.documents.citations.works import label_of, summary_of
from cocreate.documents.models.files import Attachment
from cocreate.projects.models import Project


class Reference(Record):
    """A work that the project's documents can cite as `[@key]`. Its key never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="references")
    key = models.CharField(_("key"), max_length=200)
    # An item of CSL-JSON, without its id.
    work = models.JSONField()
    # How the work was known when it came, so that it is recognised after a correction too.
    identities = models.JSONField(default=list)
    # Whether someone has typed or imported its details, and they did not just come with a page or a file.
    curated = models.BooleanField(default=False)
    # Whether someone has typed its details, which importing then leaves alone.
    corrected = models.BooleanField(default=False)
    source = models.ForeignKey("research.Source", models.SET_NULL, null=True, related_name="references")
    attachment = models.ForeignKey(Attachment, models.SET_NULL, null=True, related_name="references")

    class Meta:
        ordering = ["key"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="reference_key")]
        verbose_name = _("reference")
        verbose_name_plural = _("references")

    def __str__(self) -> str:
        return self.key

    @property
    def label(self) -> str:
        return label_of(self.work)

    @property
    def summary(self) -> str:
        return summary_of(self.work)


class CitationStyle(Record):
    """How a project's exports set citations and the bibliography."""

    class Name(models.TextChoices):
        APA = "apa", "APA"
        CHICAGO = "chicago", _("Chicago (author and date)")
        CHICAGO_NOTES = "chicago-notes", _("Chicago (notes)")
        MLA = "mla", "MLA"
        GB = "gb-t-7714", _("GB/T 7714 (numbers)")
        GB_AUTHOR_DATE = "gb-t-7714-author-date", _("GB/T 7714 (author and date)")
        UPLOADED = "uploaded", _("Uploaded style")

    project = models.OneToOneField(Project, models.CASCADE, related_name="citation_style")
    name = models.CharField(max_length=30, choices=Name, default=Name.APA)
    uploaded_title = models.CharField(max_length=200, blank=True)
    uploaded_csl = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
