from django.apps import AppConfig
from django.db.models.signals import post_delete


class ConversationImportConfig(AppConfig):
    name = "cocreate.conversation_import"

    def ready(self) -> None:
        from cocreate.conversation_import.uploads import delete_file

        post_delete.connect(delete_file, sender=self.get_model("KeptUpload"))
