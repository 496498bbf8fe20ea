"""The apps that need only a name for the admin. One that connects signals has an `apps.py` of its own."""

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AccountsConfig(AppConfig):
    name = "cocreate.accounts"
    verbose_name = _("Accounts")


class JobsConfig(AppConfig):
    name = "cocreate.jobs"
    verbose_name = _("Background work")


class LlmConfig(AppConfig):
    name = "cocreate.llm"
    verbose_name = _("Models")


class McpConfig(AppConfig):
    name = "agents.mcp"
    verbose_name = "MCP"


class ProjectsConfig(AppConfig):
    name = "cocreate.projects"
    verbose_name = _("Projects")


class ResearchConfig(AppConfig):
    name = "agents.research"
    verbose_name = _("Web research")


class ReviewConfig(AppConfig):
    name = "agents.review"
    verbose_name = _("Review")


class UserDataConfig(AppConfig):
    name = "cocreate.user_data"
    # Databases and backups list its migrations under this label.
    label = "teams"
