from datetime import datetime, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.conversations.models import Conversation
from cocreate.db.rows import Record
from cocreate.documents.models import Document
from cocreate.jobs.models import Job
from cocreate.projects.models import Membership

KEPT_FOR = timedelta(hours=1)


class KeptUpload(Record):
    """The conversations of an export, while their owner picks among them."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")

    class Meta:
        verbose_name = _("upload")
        verbose_name_plural = _("uploads")

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def file_name(self) -> str:
        """In the storage. It is no file field, since a backup would then keep the file for good."""
        return f"uploads/{self.pk}.zip"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + KEPT_FOR


class ImportedConversation(models.Model):
    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="imported"
    )
    # The sequence number of the last message that has been read for memories.
    read_to = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.pk)


class ImportedDocument(models.Model):
    """A canvas or an artifact, so that importing it again makes no twin."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
    key = models.UUIDField(unique=True)
    # Of the text as it was last imported, and when its conversation had last changed.
    digest = models.CharField(max_length=64)
    as_of = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.pk)


class MemoryReading(models.Model):
    """A member's latest request to have memories proposed from their imported conversations."""

    member = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="+")
    # Null once it was stopped.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # In messages.
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    proposed = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.pk)
