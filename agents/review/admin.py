from django.contrib import admin

from agents.review.models import Finding, OwnJudge, Report
from cocreate.web.http import ReadOnlyAdmin


class FindingInline(admin.TabularInline[Finding, Report]):
    model = Finding
    fields = ["rank", "severity", "quote", "remarks", "fix"]


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin):
    list_display = ["version", "score", "created_at"]
    search_fields = ["version__document__name"]
    inlines = [FindingInline]


@admin.register(OwnJudge)
class OwnJudgeAdmin(ReadOnlyAdmin):
    list_display = ["name", "project"]
