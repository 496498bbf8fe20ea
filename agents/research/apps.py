from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ResearchConfig(AppConfig):
    name = "agents.research"
    label = "research"
    verbose_name = _("Web research")
