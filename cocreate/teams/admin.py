from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from cocreate.accounts.admin import AccountAdmin
from cocreate.accounts.models import User
from cocreate.projects.models import Membership
from cocreate.projects.roles import Role
from cocreate.teams import members
from cocreate.teams.deleting import delete_account
from cocreate.teams.models import Invitation
from cocreate.web import ReadOnlyAdmin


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


admin.site.unregister(User)


@admin.register(User)
class TeamAccountAdmin(AccountAdmin):
    """Deletes a user in the way that they would themselves."""

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_account(obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            delete_account(user)
