from hashlib import sha256
from typing import Any

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.editing.splicing import fitted
from cocreate.projects.models import Phase, Project
from modes.models import AgentMode

MAX_BRIEF = 4000
MAX_WORD_GOAL = 2_000_000
LANGUAGES = {
    "typescript": "TypeScript",
    "javascript": "JavaScript",
    "cpp": "C++",
    "java": "Java",
    "php": "PHP",
    "python": "Python",
    "html": "HTML",
    "sql": "SQL",
    "json": "JSON",
    "rust": "Rust",
    "xml": "XML",
    "clojure": "Clojure",
    "csharp": "C#",
    "other": _("Plain text"),
}


def digest_of(text: str) -> str:
    return sha256(text.strip().encode()).hexdigest() if text.strip() else ""


class Document(Record):
    class Kind(models.TextChoices):
        MARKDOWN = "markdown", _("Markdown")
        CODE = "code", _("Code")

    class Status(models.TextChoices):
        DRAFT = "draft", _("First draft")
        REVISED = "revised", _("Revised")
        FINAL = "final", _("Final")
        # It is about the book, and no part of it.
        NOTES = "notes", _("Notes")

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents", verbose_name=_("project"))
    phase = models.ForeignKey(
        Phase, models.SET_NULL, null=True, blank=True, related_name="documents", verbose_name=_("phase")
    )
    # The phase that it was in when that went to the bin.
    binned_phase = models.ForeignKey(
        Phase, models.SET_NULL, null=True, editable=False, related_name="waiting_documents"
    )
    name = models.CharField(_("name"), max_length=200)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.MARKDOWN)
    language = models.CharField(_("programming language"), max_length=30, blank=True)
    brief = models.TextField(_("brief"), max_length=MAX_BRIEF, blank=True)
    # 0 without a goal.
    word_goal = models.PositiveIntegerField(_("word goal"), default=0)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.DRAFT)
    # The outline that it follows, and the name and brief as that gave them. Those that differ are the writer's own.
    split_from = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="+")
    split_name = models.CharField(max_length=200, blank=True, editable=False)
    split_brief = models.TextField(blank=True, editable=False)
    builds_on = models.ManyToManyField("self", symmetrical=False, blank=True, verbose_name=_("builds on"))
    # The brief and the sources' digests that the text was written from. Empty while the text is.
    basis = models.JSONField(default=dict, editable=False)
    text = models.TextField(_("text"), blank=True)
    # Of the text, so that lists need not load that. Empty while the text is blank.
    digest = models.CharField(max_length=64, blank=True, editable=False)
    revision = models.PositiveIntegerField(_("revision"), default=1)
    position = models.PositiveIntegerField(_("order"), default=0)
    # The ids of the latest saves, so that one sent again is not made twice.
    save_ids = models.JSONField(default=list, editable=False)
    # The agent's run that made it.
    run_id = models.UUIDField(null=True, editable=False)
    binned = models.BooleanField(_("in the bin"), default=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["position"]
        # For the triggers of `db/revisions.py`.
        indexes = [models.Index(fields=["id", "project"], name="project_of_document")]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(binned=False), name="document_name_per_project"
            )
        ]
        verbose_name = _("document")
        verbose_name_plural = _("documents")

    def __str__(self) -> str:
        return self.name

    @property
    def is_code(self) -> bool:
        return self.kind == self.Kind.CODE

    @property
    def is_empty(self) -> bool:
        return not self.digest

    @property
    def sources(self) -> list["Document"]:
        return [source for source in self.builds_on.all() if not source.binned]

    def present_basis(self) -> dict[str, Any]:
        """Also seals the sources' newest versions. An autosave would overwrite the texts that the digests stand for."""
        digests = dict(self.builds_on.values_list("pk", "digest"))
        if digests:
            Version.objects.filter(document__in=digests, sealed=False).update(sealed=True)
        return {"brief": self.brief, "digests": {str(pk): digest for pk, digest in digests.items()}}

    def set_text(self, text: str) -> None:
        """Also sets `digest` and `basis`."""
        self.text = text
        self.digest = digest_of(text)
        self.basis = {} if self.is_empty else self.basis or self.present_basis()


class DocumentUpdate(models.Model):
    """A Yjs update. Together, a document's are a second form of its text, made when it is first opened.

    The first holds the whole state up to its revision. Each later one makes one revision.
    """

    document = models.ForeignKey(Document, models.CASCADE, db_index=False, related_name="updates")
    # The updates of one state share it, and do not fit another.
    epoch = models.UUIDField()
    revision = models.PositiveIntegerField()
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # It was typed, and is not in the document's text yet.
    pending = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # What it does to the text, as [start, end, new text] in code points. Null for the first.
    changes = models.JSONField(null=True)
    data = models.BinaryField()

    class Meta:
        ordering = ["revision"]
        constraints = [models.UniqueConstraint(fields=["document", "revision"], name="update_revision")]
        indexes = [
            models.Index(fields=["document"], condition=models.Q(pending=True), name="pending_updates")
        ]

    def __str__(self) -> str:
        return f"{self.document_id} {self.revision}"


class Version(Record):
    """A document's full text at one time. Only an unsealed one, the newest, can still change."""

    document = models.ForeignKey(
        Document, models.CASCADE, related_name="versions", verbose_name=_("document")
    )
    number = models.PositiveIntegerField(_("number"))
    text = models.TextField(_("text"), blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("user")
    )
    mode = models.ForeignKey(AgentMode, models.SET_NULL, null=True, related_name="+", verbose_name=_("mode"))
    # Of one that came from another studio.
    author_name = models.CharField(max_length=150, blank=True, editable=False)
    # The others who typed in it.
    co_authors = models.ManyToManyField(User, editable=False, related_name="+")
    run_id = models.UUIDField(null=True, db_index=True, editable=False)
    reason = models.CharField(_("reason"), max_length=300, blank=True)
    name = models.CharField(_("name"), max_length=100, blank=True)
    language = models.CharField(max_length=30, blank=True)
    undone = models.BooleanField(default=False)
    # If it brought the document up to date: the basis to go back to when it is undone, or to come back to afterwards.
    other_basis = models.JSONField(null=True, editable=False)
    sealed = models.BooleanField(_("sealed"), default=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="version_number")]
        indexes = [models.Index(fields=["created_at"], name="recent_versions")]
        verbose_name = _("version")
        verbose_name_plural = _("versions")

    def __str__(self) -> str:
        return f"{self.document} {self.number}"

    @property
    def author(self) -> str:
        first = self.mode or self.user or self.author_name or _("a former member")
        return ", ".join([str(first), *sorted(map(str, self.co_authors.all()))])

    def reason_for(self, user: User) -> str:
        """The reason for the agent's work is what its user said in their conversation."""
        return "" if (self.mode_id or self.run_id) and self.user_id != user.pk else self.reason


class Draft(Record):
    """The agent's new text for a range, until it is saved as a version or thrown away."""

    class Hold(models.TextChoices):
        UNFINISHED = "unfinished", _("This draft was stopped or cut off, so the document is unchanged.")
        EMPTY = "empty", _("The model gave back no text. Keeping that would delete the passage.")
        SHRUNK = "shrunk", _("This draft drops much of the text, which you did not ask for.")
        LANGUAGE = "language", _("This draft is in another language, which you did not ask for.")
        ECHO = "echo", _("This draft repeats part of the instructions that the model was given.")
        UNCHECKED = "unchecked", _("This draft differs much from the text, and the check on it failed.")
        OVERLAP = "overlap", _("The same passage was edited while this draft was being written.")
        UNDO = "undo", _("You have edited this since, so it was not undone. Keep undoes it all the same.")

    document = models.ForeignKey(Document, models.CASCADE, related_name="drafts")
    # Whose turn made it. Nobody else is shown it.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    run_id = models.UUIDField(null=True, db_index=True)
    mode = models.ForeignKey(AgentMode, models.SET_NULL, null=True, related_name="+")
    # Why it is on offer. Empty while its run is writing it.
    hold = models.CharField(max_length=12, choices=Hold, blank=True)
    # It ends as suggestions, and not as a version.
    as_suggestions = models.BooleanField(default=False)
    # What the agent needs to go on with it.
    order = models.JSONField(default=dict)
    # The document's basis once this is saved, if it is written from the brief and the sources.
    basis = models.JSONField(default=dict)
    reason = models.TextField()
    new_language = models.CharField(max_length=30, blank=True)
    base_text = models.TextField(blank=True)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    # The text to work from, in parts that the model can manage, and the new text of those that are finished.
    sources = models.JSONField()
    finished = models.JSONField(default=list)
    # The start of the next part. The run's stream has it after the first `streamed` characters.
    tail = models.TextField(blank=True)
    streamed = models.PositiveIntegerField(default=0)
    # Not stored: the number of suggestions that it has ended as.
    suggested = 0

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("draft")
        verbose_name_plural = _("drafts")

    def __str__(self) -> str:
        return self.reason

    @property
    def text(self) -> str:
        """The whole document with this draft in it. Of several parts, the unfinished stay as they were."""
        before, after = self.base_text[: self.start], self.base_text[self.end :]
        rest = self.sources[len(self.finished) :]
        if len(self.sources) == len(rest) == 1:
            rest = [
                fitted(self.tail, source=rest[0], before=before, after=after, is_code=self.document.is_code)
            ]
        return "".join([before, *self.finished, *rest, after])
