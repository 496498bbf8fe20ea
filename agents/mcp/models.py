"""The MCP servers that staff have added, and their tools as they last listed them."""

from typing import Any
from urllib.parse import urlsplit

from django.db import models
from django.utils.translation import gettext_lazy as _
from encrypted_fields.fields import EncryptedTextField

from cocreate.db.rows import Record
from modes.models import AgentMode

# None of the agent's own tools begins with it.
PREFIX = "mcp_"
# As long as a proposal's `tool`. Providers take 64.
LONGEST_ALIAS = 50


class McpServer(Record):
    name = models.CharField(_("name"), max_length=50, unique=True)
    url = models.CharField(_("address"), max_length=500)
    header = models.CharField(_("header"), max_length=100, default="Authorization")
    secret = EncryptedTextField(_("secret"), null=True, blank=True)
    modes = models.ManyToManyField(AgentMode, blank=True, related_name="+", verbose_name=_("modes"))

    class Meta:
        ordering = ["name"]
        verbose_name = _("MCP server")
        verbose_name_plural = _("MCP servers")

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def secret_is_unreadable(self) -> bool:
        """With another secret key, the field silently gives back the Fernet token."""
        return (self.secret or "").startswith("gAAAAA")


class McpTool(Record):
    class Use(models.TextChoices):
        CONFIRM = "confirm", _("Ask each time")
        SAFE = "safe", _("Safe")
        OFF = "off", _("Off")

    server = models.ForeignKey(McpServer, models.CASCADE, related_name="tools")
    name = models.CharField(_("name"), max_length=200)
    # What the model calls it.
    alias = models.CharField(max_length=LONGEST_ALIAS, unique=True)
    description = models.TextField(_("description"), blank=True)
    parameters = models.JSONField()
    # Of all that the server said about it. A tool that has changed is no longer taken for safe.
    digest = models.CharField(max_length=64)
    use = models.CharField(max_length=10, choices=Use, default=Use.CONFIRM)

    class Meta:
        ordering = ["alias"]
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="mcp_tool_name")]
        verbose_name = _("tool")

    def __str__(self) -> str:
        return self.name

    @property
    def schema(self) -> dict[str, Any]:
        function = {"name": self.alias, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def tools_of(mode: AgentMode) -> models.QuerySet[McpTool]:
    return McpTool.objects.filter(server__modes=mode).exclude(use=McpTool.Use.OFF)
