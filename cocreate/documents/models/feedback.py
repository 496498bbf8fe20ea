from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import User
from cocreate.db.rows import Record
from cocreate.documents.models.documents import Document
from cocreate.projects.models import Membership
from cocreate.token_limits import only_project
from modes.models import AgentMode


def as_guest(name: str) -> str:
    return _("%(name)s (guest)") % {"name": name}


class Suggestion(Record):
    """A tracked change. While it is open, `start` follows its passage through the document's text."""

    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        ACCEPTED = "accepted", _("Accepted")
        REJECTED = "rejected", _("Rejected")
        STALE = "stale", _("Stale")

    document = models.ForeignKey(
        Document, models.CASCADE, related_name="suggestions", verbose_name=_("document")
    )
    number = models.PositiveIntegerField(_("number"))
    start = models.PositiveIntegerField()
    old = models.TextField(_("old text"))
    new = models.TextField(_("new text"), blank=True)
    reason = models.TextField(_("reason"), blank=True)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)
    mode = models.ForeignKey(AgentMode, models.SET_NULL, null=True, related_name="+", verbose_name=_("mode"))
    # The agent's run that made it.
    run_id = models.UUIDField(null=True, db_index=True, editable=False)
    # Otherwise it is the agent's, and only those tell the agent anything about itself.
    by_person = models.BooleanField(default=False, editable=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("user"))
    # Of a person who has no account or, beside a user, of the token with which a program made it.
    author_name = models.CharField(max_length=150, blank=True, editable=False)
    # Made through a link, by someone who chose their own `author_name`.
    by_guest = models.BooleanField(default=False, editable=False)
    # The suggestions of one group make sense only together, like the cells of a new column.
    group = models.UUIDField(null=True, editable=False)
    # Of a port: the programming language that the document has once this is accepted.
    new_language = models.CharField(max_length=30, blank=True, editable=False)
    # The memory that the passage goes against, if the draft check made this.
    memory_id = models.UUIDField(null=True, db_index=True, editable=False)
    # If the reason may cite a global memory, its owner, who alone may read it.
    private_to = models.ForeignKey(User, models.CASCADE, null=True, editable=False, related_name="+")
    # Who accepted or rejected it.
    settled_by = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    settled_at = models.DateTimeField(null=True, db_index=True, editable=False)

    class Meta:
        ordering = ["start", "number"]
        verbose_name = _("suggestion")
        verbose_name_plural = _("suggestions")

    def __str__(self) -> str:
        return f"{self.old} → {self.new}"

    @property
    def end(self) -> int:
        return self.start + len(self.old)

    @property
    def author(self) -> str | None:
        """None for the agent's, and once the account is deleted."""
        if self.by_guest:
            return as_guest(self.author_name)
        if self.user and self.author_name:
            return f"{self.author_name} ({self.user.username})"
        return self.user.username if self.user else self.author_name or None

    def is_explained_to(self, user: User) -> bool:
        return self.private_to_id is None or (self.private_to_id == user.pk and not only_project())


class Comment(Record):
    """A remark on a passage, or a reply to one. Its range follows the passage."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        ANSWERED = "answered"
        FAILED = "failed"

    document = models.ForeignKey(
        Document, models.CASCADE, related_name="comments", verbose_name=_("document")
    )
    # Of a reply: the comment that began its thread.
    thread = models.ForeignKey("self", models.CASCADE, null=True, editable=False, related_name="replies")
    number = models.PositiveIntegerField(_("number"))
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("user"))
    # Of a person who has no account.
    author_name = models.CharField(max_length=150, blank=True, editable=False)
    # Made through a link, by someone who chose their own `author_name`.
    by_guest = models.BooleanField(default=False, editable=False)
    text = models.TextField(_("text"))
    quote = models.TextField(_("quote"), blank=True)
    start = models.PositiveIntegerField(default=0, editable=False)
    end = models.PositiveIntegerField(default=0, editable=False)
    resolved = models.BooleanField(_("resolved"), default=False)
    # These are set only on the agent's answers, whose `user` is the member who asked.
    status = models.CharField(max_length=10, choices=Status, blank=True, editable=False)
    mode = models.ForeignKey(AgentMode, models.SET_NULL, null=True, editable=False, related_name="+")
    # How far it has got, or why it failed.
    note = models.TextField(blank=True, editable=False)
    suggestion = models.ForeignKey(Suggestion, models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        ordering = ["start", "number"]
        verbose_name = _("comment")
        verbose_name_plural = _("comments")

    def __str__(self) -> str:
        return self.text[:80]

    @property
    def is_placed(self) -> bool:
        return self.start < self.end

    @property
    def author(self) -> str | None:
        """None for the agent's, and once the account is deleted."""
        if self.status:
            return None
        if self.by_guest:
            return as_guest(self.author_name)
        return self.user.username if self.user else self.author_name or None

    @property
    def byline(self) -> str:
        return str((self.mode or _("Agent")) if self.status else self.author or _("a former member"))

    @property
    def opening(self) -> "Comment":
        """The comment that began its thread."""
        return self.thread or self


class Notification(Record):
    """A comment that names a member, or what a guest left through their link. It ends with their membership."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="notifications")
    # It has one of these two.
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    suggestion = models.ForeignKey(Suggestion, models.CASCADE, null=True, related_name="+")
    read = models.BooleanField(default=False)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("notification")
        verbose_name_plural = _("notifications")

    def __str__(self) -> str:
        return str(self.subject)

    def get_absolute_url(self) -> str:
        return reverse("notification", args=[self.pk])

    @property
    def subject(self) -> Comment | Suggestion:
        subject = self.comment or self.suggestion
        assert subject
        return subject
