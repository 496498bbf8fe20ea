from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.documents.models import Document


class Translation(Record):
    """Says that a document translates one of those that it builds on. Its `basis` has the text that it stands for."""

    document = models.OneToOneField(Document, models.CASCADE, related_name="translation")
    original = models.ForeignKey(Document, models.CASCADE, related_name="translations")
    language = models.CharField(max_length=60)

    class Meta:
        verbose_name = _("translation")
        verbose_name_plural = _("translations")

    def __str__(self) -> str:
        return str(self.document)
