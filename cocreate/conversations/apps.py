from django.apps import AppConfig
from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _


class ConversationsConfig(AppConfig):
    name = "cocreate.conversations"
    verbose_name = _("Conversations")

    def ready(self) -> None:
        from cocreate.conversations.actions import erase_instructions_of_run
        from cocreate.conversations.runs import end_members_runs
        from cocreate.projects.members import edit_access_lost

        edit_access_lost.connect(end_members_runs)
        pre_delete.connect(erase_instructions_of_run, sender=self.get_model("Run"))
