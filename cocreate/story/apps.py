from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class StoryConfig(AppConfig):
    name = "cocreate.story"
    verbose_name = _("Story notes")
