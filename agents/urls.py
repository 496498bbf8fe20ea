from django.contrib import admin
from django.urls import include, path

from agents import views
from agents.prompt_preview import prompt_preview
from agents.sample.project import open_sample

urlpatterns = [
    path("projects/<uuid:project_id>", views.studio, name="studio"),
    path("projects/<uuid:project_id>/thread", views.thread, name="thread"),
    path("messages/<uuid:message_id>/edit", views.edit_message),
    path("", include("agents.batches.views")),
    path("", include("agents.translation.views")),
    path("sample", open_sample, name="sample"),
    path("modes", views.mode_editor, name="mode-editor"),
    path("modes/switch", views.mode_switch, name="mode-switch"),
    path("admin/prompt-preview/", admin.site.admin_view(prompt_preview), name="prompt-preview"),
]
