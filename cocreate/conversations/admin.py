from collections.abc import Iterable
from itertools import chain

from django.contrib import admin
from django.db.models import QuerySet

from cocreate.conversations.actions import erasing_instructions
from cocreate.conversations.models import Conversation, Message, Run
from cocreate.web.http import ReadOnlyAdmin


class MessageInline(admin.TabularInline[Message, Conversation]):
    model = Message
    fields = ["role", "content", "tool_calls", "partial"]


@admin.register(Conversation)
class ConversationAdmin(ReadOnlyAdmin):
    list_display = ["project", "mode", "title", "user", "used_at"]
    list_filter = ["mode"]
    search_fields = ["title", "project__name", "user__username"]
    inlines = [MessageInline]

    def deletion_steps(self, rows: QuerySet[Conversation]) -> Iterable[object]:
        return chain(*map(erasing_instructions, rows), super().deletion_steps(rows))


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["conversation", "status", "created_at", "error"]
    list_filter = ["status"]
    ordering = ["-created_at"]
