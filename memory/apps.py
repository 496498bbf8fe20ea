from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MemoryConfig(AppConfig):
    name = "memory"
    verbose_name = _("Memory")

    def ready(self) -> None:
        from cocreate.jobs.queue import attempt_ended
        from cocreate.projects.members import edit_access_lost
        from memory.job_queue import announce_attempt, announce_failure, cancel_members_jobs

        attempt_ended.connect(announce_attempt)
        attempt_ended.connect(announce_failure)
        edit_access_lost.connect(cancel_members_jobs)
