from importlib import import_module

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from cocreate.accounts.forms import AdminAccountForm, AdminPasswordForm, AdminSignInForm
from cocreate.accounts.models import ApiToken, CreatorProfile, User, WritingSample
from cocreate.accounts.passwords import reset_link
from cocreate.web.http import BatchDeletionAdmin, ReadOnlyAdmin

admin.site.login_form = AdminSignInForm
# The provider comes from the settings, and neither its tokens nor further addresses are used. Their
# admins are registered on import.
import_module("allauth.account.admin")
import_module("allauth.socialaccount.admin")
admin.site.unregister([EmailAddress, SocialApp, SocialToken])


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    form = AdminAccountForm
    change_password_form = AdminPasswordForm
    actions = ["make_reset_links"]

    @admin.action(description=_("Make a link to reset the password"), permissions=["change"])
    def make_reset_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            self.message_user(request, f"{user}: {reset_link(user, site=request.build_absolute_uri('/'))}")


@admin.register(ApiToken)
class ApiTokenAdmin(ReadOnlyAdmin):
    list_display = ["name", "user", "project", "read_only", "expires_at", "created_at"]
    list_filter = ["read_only"]
    list_select_related = ["user", "project"]
    search_fields = ["name", "user__username"]


class SampleInline(admin.StackedInline[WritingSample, CreatorProfile]):
    model = WritingSample
    max_num = 0


@admin.register(CreatorProfile)
class CreatorProfileAdmin(BatchDeletionAdmin):
    inlines = [SampleInline]
    list_display = ["name", "user"]
    search_fields = ["name", "user__username"]
