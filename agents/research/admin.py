from django.contrib import admin

from agents.research.models import SearchSettings
from cocreate.web.http import ReadOnlyAdmin


@admin.register(SearchSettings)
class SearchSettingsAdmin(ReadOnlyAdmin):
    fields = ["engine", "searxng_url", "allowed", "contact"]
