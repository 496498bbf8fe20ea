from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from cocreate.jobs import queue
from cocreate.jobs.models import Job
from cocreate.web.http import ReadOnlyAdmin


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "status", "attempts", "created_at", "error"]
    list_filter = ["status", "kind"]
    ordering = ["-id"]
    actions = ["retry"]

    @admin.action(description=_("Retry the selected jobs"), permissions=["delete"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self.message_user(request, _("Queued again: %(count)d.") % {"count": queue.retry(jobs)})
