from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class StoryConfig(AppConfig):
    name = "cocreate.story"
    verbose_name = _("Story notes")

    def ready(self) -> None:
        from cocreate.jobs.queue import attempt_ended
        from cocreate.story.jobs import report_failure

        attempt_ended.connect(report_failure)
