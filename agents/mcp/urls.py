from django.urls import path, re_path

from agents.mcp.views import endpoint, servers_page

urlpatterns = [
    re_path("^mcp/?$", endpoint, name="mcp"),
    path("settings/mcp", servers_page, name="mcp-servers"),
]
