from collections.abc import Iterable

from django.contrib import admin
from django.db.models import QuerySet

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

    def deletion_steps(self, rows: QuerySet[Attachment]) -> Iterable[object]:
        return map(delete_attachment, rows.defer("text"))


@admin.register(Comment)
class CommentAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "document", "user", "resolved", "created_at"]
    ordering = ["-created_at"]
    search_fields = ["text", "document__name", "user__username"]
