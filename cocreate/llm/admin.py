from django.contrib import admin

from cocreate.llm.models import Usage
from cocreate.web.http import ReadOnlyAdmin


@admin.register(Usage)
class UsageAdmin(ReadOnlyAdmin):
    list_display = [
        "created_at",
        "user",
        "model",
        "input_tokens",
        "output_tokens",
        "cost",
        "estimated",
        "background",
    ]
    list_filter = ["created_at", "model", "background"]
    list_select_related = ["user"]
    search_fields = ["user__username"]
    ordering = ["-created_at"]
