from django.apps import AppConfig
from django.db.models.signals import post_delete


class OperationsConfig(AppConfig):
    name = "cocreate.operations"

    def ready(self) -> None:
        from cocreate.operations import erasure

        for label in erasure.PRIVATE.values():
            post_delete.connect(erasure.note_deletion, sender=label)
