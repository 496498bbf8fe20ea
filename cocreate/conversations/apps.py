from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ConversationsConfig(AppConfig):
    name = "cocreate.conversations"
    verbose_name = _("Conversations")
