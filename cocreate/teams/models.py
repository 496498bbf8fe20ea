from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from cocreate.db.rows import Record
from cocreate.projects.models import Membership, Project


class Invitation(Record):
    """A link that lets one person join. Only its digest is stored, and the row goes when it is used."""

    project = models.ForeignKey(
        Project, models.CASCADE, related_name="invitations", verbose_name=_("project")
    )
    inviter = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations", verbose_name=_("invited by")
    )
    role = models.CharField(_("role"), max_length=10, choices=Membership.Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField(_("expires"))

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return f"{self.project}: {self.get_role_display()}"
