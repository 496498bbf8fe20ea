import secrets

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.documents.models import Comment, Document, Suggestion
from cocreate.projects.models import Membership


def new_secret() -> str:
    # Without the marks at which a mail program or a chat would end the address.
    return secrets.token_hex(20)


class Link(Record):
    """Shows one document to whoever has its address. It ends when its maker is no longer an owner."""

    class Role(models.TextChoices):
        READ = "read", _("Can read")
        COMMENT = "comment", _("Can comment")

    document = models.ForeignKey(Document, models.CASCADE, related_name="links", verbose_name=_("document"))
    maker = models.ForeignKey(Membership, models.CASCADE, related_name="+", verbose_name=_("made by"))
    role = models.CharField(_("role"), max_length=10, choices=Role)
    # Not a digest, since owners copy the address again.
    secret = models.CharField(max_length=64, unique=True, default=new_secret, editable=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("guest link")
        verbose_name_plural = _("guest links")

    def __str__(self) -> str:
        return f"{self.document}: {self.get_role_display()}"

    @property
    def path(self) -> str:
        return reverse("shared", args=[self.secret])

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Contribution(Record):
    """A guest's comment or suggestion as they made it. The members' copy follows the text, and gets replies."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="contributions")
    # The digest of their cookie.
    guest = models.CharField(max_length=64)
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    suggestion = models.ForeignKey(Suggestion, models.CASCADE, null=True, related_name="+")
    # In the text of their page.
    start = models.PositiveIntegerField()
    quote = models.TextField()
    # Null for a comment.
    wording = models.TextField(null=True)  # noqa: DJ001
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("guest's contribution")
        verbose_name_plural = _("guests' contributions")

    def __str__(self) -> str:
        return self.quote[:80]

    @property
    def can_be_withdrawn(self) -> bool:
        return not self.suggestion or self.suggestion.status in (
            Suggestion.Status.OPEN,
            Suggestion.Status.STALE,
        )


class LinkSettings(models.Model):
    """The studio has one row, or none while it has the default."""

    allowed = models.BooleanField(
        _("Allow links for guests"),
        default=True,
        help_text=_("While this is off, no link can be made, and those that exist do not open."),
    )

    class Meta:
        verbose_name = verbose_name_plural = _("link settings")

    def __str__(self) -> str:
        return str(self._meta.verbose_name)
