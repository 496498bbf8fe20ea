from django.contrib import admin

from cocreate.projects.models import Membership, Persona, Phase, Project


class MembershipInline(admin.TabularInline[Membership, Project]):
    model = Membership
    extra = 0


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
