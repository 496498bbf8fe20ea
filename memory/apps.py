from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = _("Memory")

    def ready(self) -> None:
        from cocreate.jobs.queue import attempt_ended
        from memory.jobs import announce_attempt, announce_failure

        attempt_ended.connect(announce_attempt)
        attempt_ended.connect(announce_failure)
