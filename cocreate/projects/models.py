from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.models import CreatorProfile
from cocreate.db.rows import Record


class Project(Record):
    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        ARCHIVED = "archived", _("Archived")
        BINNED = "binned", _("Bin")

    name = models.CharField(_("name"), max_length=200)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.ACTIVE)
    current_phase = models.ForeignKey(
        "Phase", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("current phase")
    )
    creator_profile = models.ForeignKey(
        CreatorProfile,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("creator profile"),
    )
    # 0 without a goal.
    word_goal = models.PositiveIntegerField(_("word goal"), default=0, editable=False)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("project")
        verbose_name_plural = _("projects")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("studio", args=[self.pk])


class Phase(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="phases", verbose_name=_("project"))
    name = models.CharField(_("name"), max_length=100)
    guidance = models.TextField(_("guidance for the agent"), max_length=4000, blank=True)
    position = models.PositiveIntegerField(_("order"), default=0)
    binned = models.BooleanField(_("in the bin"), default=False)
    # “Write all” has shown the writer a first text, so it need not pause again.
    sampled = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["position"]
        verbose_name = _("phase")
        verbose_name_plural = _("phases")

    def __str__(self) -> str:
        return self.name


class Membership(Record):
    class Role(models.TextChoices):
        OWNER = "owner", _("Owner")
        EDITOR = "editor", _("Editor")
        VIEWER = "viewer", _("Viewer")

    project = models.ForeignKey(
        Project, models.CASCADE, related_name="memberships", verbose_name=_("project")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships", verbose_name=_("user")
    )
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.OWNER)
    # The words that they mean to write in it each day, or 0.
    daily_goal = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def __str__(self) -> str:
        return str(self.user)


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


class Persona(Record):
    """One imagined reader, whom the reader mode plays and the review panel can include."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="personas", verbose_name=_("project"))
    name = models.CharField(_("name"), max_length=100)
    background = models.TextField(_("background"), max_length=2000, blank=True)
    needs = models.TextField(_("needs"), max_length=2000, blank=True)
    objections = models.TextField(_("objections"), max_length=2000, blank=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("persona")
        verbose_name_plural = _("personas")

    def __str__(self) -> str:
        return self.name

    @property
    def portrait(self) -> str:
        """For a prompt."""
        lines = {
            "Name": self.name,
            "Background": self.background,
            "Needs": self.needs,
            "Objections": self.objections,
        }
        return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)
