from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from cocreate.documents.files.attachments import delete_attachment
from cocreate.documents.models import Attachment, Comment, Document
from cocreate.web.http import ReadOnlyAdmin


@admin.register(Document)
class DocumentAdmin(ReadOnlyAdmin):
    list_display = ["name", "project", "kind", "revision", "binned", "updated_at"]
    list_filter = ["kind", "binned"]
    search_fields = ["name", "project__name"]


@admin.register(Attachment)
class AttachmentAdmin(ReadOnlyAdmin):
    list_display = ["name", "project", "mode", "created_at"]
    search_fields = ["name", "project__name"]

    def delete_model(self, request: HttpRequest, obj: Attachment) -> None:
        delete_attachment(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Attachment]) -> None:
        for attachment in queryset:
            delete_attachment(attachment)


@admin.register(Comment)
class CommentAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "document", "user", "resolved", "created_at"]
    ordering = ["-created_at"]
    search_fields = ["text", "document__name", "user__username"]
