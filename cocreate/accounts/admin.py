from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from cocreate.accounts.models import ApiToken, CreatorProfile, User
from cocreate.web import ReadOnlyAdmin

admin.site.register(User, UserAdmin)


@admin.register(ApiToken)
class ApiTokenAdmin(ReadOnlyAdmin):
    list_display = ["name", "user", "created_at"]
    search_fields = ["name", "user__username"]


@admin.register(CreatorProfile)
class CreatorProfileAdmin(admin.ModelAdmin[CreatorProfile]):
    list_display = ["name", "user"]
    search_fields = ["name", "user__username"]
