from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from cocreate.projects import members
from cocreate.projects.models import Invitation, Membership, Persona, Phase, Project
from cocreate.projects.roles import Role
from cocreate.web.http import ReadOnlyAdmin


class MembershipInline(admin.TabularInline[Membership, Project]):
    """Adds members. Changing one has to end their runs, which the page of members does."""

    model = Membership
    extra = 0
    can_delete = False
    show_change_link = True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class PhaseInline(admin.TabularInline[Phase, Project]):
    model = Phase
    fields = ["name", "guidance", "binned"]
    readonly_fields = ["name", "guidance", "binned"]
    can_delete = False
    max_num = 0


class PersonaInline(admin.StackedInline[Persona, Project]):
    model = Persona
    extra = 0


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin[Project]):
    list_display = ["name", "status", "created_at"]
    list_filter = ["status"]
    search_fields = ["name"]
    fields = ["name", "status"]
    inlines = [MembershipInline, PhaseInline, PersonaInline]


@admin.register(Invitation)
class InvitationAdmin(ReadOnlyAdmin):
    list_display = ["project", "role", "inviter", "expires_at"]
    search_fields = ["project__name", "inviter__username"]


@admin.register(Membership)
class MembershipAdmin(admin.ModelAdmin[Membership]):
    list_display = ["user", "project", "role"]
    list_filter = ["role"]
    search_fields = ["project__name", "user__username"]
    autocomplete_fields = ["project", "user"]

    def get_readonly_fields(self, request: HttpRequest, obj: Membership | None = None) -> list[str]:
        return ["project", "user"] if obj else []

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        if not change:
            obj.save()
        members.set_role(member=obj, role=Role(obj.role))

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        members.remove_member(obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Membership]) -> None:
        for member in queryset:
            members.remove_member(member)
