from django.apps import AppConfig
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class DocumentsConfig(AppConfig):
    name = "cocreate.documents"
    verbose_name = _("Documents")

    def ready(self) -> None:
        from cocreate.documents.feedback.comments import fail_abandoned_answer
        from cocreate.documents.files.images import delete_file
        from cocreate.jobs.queue import attempt_ended

        attempt_ended.connect(fail_abandoned_answer)
        post_delete.connect(delete_file, sender=self.get_model("Image"))
