from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class ProjectTemplatesConfig(AppConfig):
    name = "cocreate.project_templates"
    # Its tables, permissions and admin pages are named by this label.
    label = "starters"
    verbose_name = _("Templates")

    def ready(self) -> None:
        from cocreate.project_templates.actions import install_templates

        post_migrate.connect(install_templates, sender=self)
