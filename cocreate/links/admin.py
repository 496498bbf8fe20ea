from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from cocreate.links.models import Link, LinkSettings
from cocreate.web.http import ReadOnlyAdmin


@admin.register(Link)
class LinkAdmin(ReadOnlyAdmin):
    list_display = ["document", "role", "maker", "expires_at", "created_at"]
    list_filter = ["role"]
    list_select_related = ["document", "maker__user"]
    search_fields = ["document__name", "maker__user__username"]


@admin.register(LinkSettings)
class LinkSettingsAdmin(admin.ModelAdmin[LinkSettings]):
    """Any member of staff may change it, as they may the studio's other settings."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        row, _is_new = LinkSettings.objects.get_or_create(pk=1)
        return redirect("admin:links_linksettings_change", row.pk)
