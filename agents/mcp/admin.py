from django.contrib import admin

from agents.mcp.models import McpServer
from cocreate.web.http import ReadOnlyAdmin


@admin.register(McpServer)
class McpServerAdmin(ReadOnlyAdmin):
    list_display = ["name", "url"]
    fields = ["name", "url", "header", "modes"]
