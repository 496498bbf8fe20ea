from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.models.documents import Document, Version
from cocreate.projects.models import Project


class Replacement(Record):
    """The versions that one find and replace made, so that they can be undone together."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    versions = models.ManyToManyField(Version, related_name="replacements")

    class Meta:
        verbose_name = _("replacement")

    def __str__(self) -> str:
        return str(self.pk)


class Regrouping(Record):
    """What a split or a join did besides the version that it gave its first document."""

    version = models.OneToOneField(Version, models.CASCADE, related_name="+")
    before = models.JSONField()
    after = models.JSONField()
    # Where each passage went.
    spans = models.JSONField()

    def __str__(self) -> str:
        return str(self.pk)


class WordsWritten(models.Model):
    """By how many words a writer made a document longer in a quarter of an hour.

    Midnight is on a quarter of an hour in every time zone, so these add up to days in any of them.
    """

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="+")
    start = models.DateTimeField()
    words = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "user", "start"], name="one_count")]
        indexes = [models.Index(fields=["user", "start"], name="words_by_time")]

    def __str__(self) -> str:
        return f"{self.start} {self.words}"
