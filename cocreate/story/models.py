"""What a project's texts have established. All but the writer's corrections can be rebuilt from the documents."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.models import Document, Suggestion
from cocreate.projects.models import Project


class Story(Record):
    """A project's story notes as a whole, and the work on them."""

    class Task(models.TextChoices):
        READ = "read"
        CHECK = "check"

    class Stage(models.TextChoices):
        READING = "reading", _("Reading")
        NAMES = "names", _("Matching names")
        SYNOPSES = "synopses", _("Writing synopses")
        COMPARING = "comparing", _("Comparing notes")
        CONFIRMING = "confirming", _("Confirming on the passages")

    project = models.OneToOneField(Project, models.CASCADE, related_name="story", verbose_name=_("project"))
    # Who last asked for a reading. The calls are charged to them.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # Whether changed passages are read unasked, and on which paid model that was agreed to.
    automatic = models.BooleanField(default=True)
    agreed_model = models.CharField(max_length=300, blank=True)
    # Empty while nothing is under way.
    task = models.CharField(max_length=10, choices=Task, blank=True)
    # Raised for each job, and at a Stop. A job that has an older one ends.
    ticket = models.PositiveIntegerField(default=0)
    stage = models.CharField(max_length=10, choices=Stage, blank=True)
    # In calls of the model, within the stage.
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    # When a task last failed or was stopped.
    halted_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("story notes")
        verbose_name_plural = _("story notes")

    def __str__(self) -> str:
        return str(self.project)


class Reading(Record):
    """How much of a document has been read, and its synopsis."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="readings")
    document = models.OneToOneField(Document, models.CASCADE, related_name="reading")
    # Of the text in which its facts were last placed.
    digest = models.CharField(max_length=64, blank=True)
    # The tokens of that text that have not been read.
    unread = models.PositiveIntegerField(default=0)
    synopsis_is_due = models.BooleanField(default=True)
    # The writer's own synopsis is never replaced.
    corrected = models.BooleanField(default=False)
    synopsis = models.TextField(_("synopsis"), max_length=2000, blank=True)
    # The digests of the passages that have been read.
    passages = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.document)


class Subject(Record):
    class Kind(models.TextChoices):
        PERSON = "person", _("People")
        PLACE = "place", _("Places")
        THING = "thing", _("Things")
        EVENT = "event", _("Events")
        TERM = "term", _("Terms")
        CLAIM = "claim", _("Claims")

    story = models.ForeignKey(Story, models.CASCADE, related_name="subjects")
    name = models.CharField(_("name"), max_length=100)
    aliases = models.JSONField(default=list)
    kind = models.CharField(max_length=10, choices=Kind)
    # The model has been asked whether it is another subject under a new name.
    matched = models.BooleanField(default=False)
    # The writer has set its names.
    corrected = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("subject")
        verbose_name_plural = _("subjects")

    def __str__(self) -> str:
        return self.name

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases]


class Fact(Record):
    story = models.ForeignKey(Story, models.CASCADE, related_name="facts")
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="facts")
    # The name that it was noted under, by which two subjects that were wrongly joined can be parted.
    noted_as = models.CharField(max_length=100)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # The digest of its passage, and where the quotation began when it was last placed.
    passage = models.CharField(max_length=16)
    start = models.PositiveIntegerField()
    # Names the quotation in links, and stays when the passage is edited or moved.
    anchor = models.CharField(max_length=10, db_index=True)
    text = models.CharField(_("note"), max_length=500)
    quote = models.CharField(max_length=500)
    pinned = models.BooleanField(default=False)
    corrected = models.BooleanField(default=False)
    # It is out of use. One that the writer deleted stays without its text, so that no reading brings it back.
    # One that they corrected or pinned stays with its text when its quotation goes: it is then called detached.
    removed = models.BooleanField(default=False)
    # It has been compared with the other facts on its subject.
    compared = models.BooleanField(default=False)

    class Meta:
        verbose_name = _("note")
        verbose_name_plural = _("notes")

    def __str__(self) -> str:
        return self.text


class Contradiction(Record):
    class Status(models.TextChoices):
        SUSPECTED = "suspected"
        CLEARED = "cleared"
        OPEN = "open"
        DISMISSED = "dismissed"

    story = models.ForeignKey(Story, models.CASCADE, related_name="contradictions")
    first = models.ForeignKey(Fact, models.CASCADE, related_name="as_first")
    second = models.ForeignKey(Fact, models.CASCADE, related_name="as_second")
    status = models.CharField(max_length=10, choices=Status, default=Status.SUSPECTED)
    # The model has judged it on the two passages as they are now.
    judged = models.BooleanField(default=False)
    problem = models.CharField(max_length=1000, blank=True)
    # The fix replaces `old` with `new` in the passage of the second fact, or else of the first.
    fixes_second = models.BooleanField(default=True)
    old = models.CharField(max_length=1000, blank=True)
    new = models.CharField(max_length=1000, blank=True)
    suggestion = models.ForeignKey(Suggestion, models.SET_NULL, null=True, related_name="+")

    class Meta:
        verbose_name = _("contradiction")
        verbose_name_plural = _("contradictions")

    def __str__(self) -> str:
        return self.problem

    @property
    def fact_to_fix(self) -> Fact:
        return self.second if self.fixes_second else self.first
