from django.apps import AppConfig
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class DocumentsConfig(AppConfig):
    name = "cocreate.documents"
    verbose_name = _("Documents")

    def ready(self) -> None:
        from cocreate.documents.files.images import delete_file

        post_delete.connect(delete_file, sender=self.get_model("Image"))
