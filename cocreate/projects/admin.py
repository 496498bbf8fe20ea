from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from cocreate.projects.models import Membership, Persona, Phase, Project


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
