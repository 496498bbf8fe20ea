from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LinksConfig(AppConfig):
    name = "cocreate.links"
    verbose_name = _("Links for guests")

    def ready(self) -> None:
        from cocreate.links.actions import end_members_links
        from cocreate.projects.members import ownership_lost

        ownership_lost.connect(end_members_links)
