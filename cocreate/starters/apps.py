from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class StartersConfig(AppConfig):
    name = "cocreate.starters"
    verbose_name = _("Templates")

    def ready(self) -> None:
        from cocreate.starters.shipped import install_templates

        post_migrate.connect(install_templates, sender=self)
