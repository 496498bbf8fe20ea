from django.contrib import admin
from django.urls import path

from agents import views

urlpatterns = [
    path("projects/<uuid:project_id>", views.studio, name="studio"),
    path("projects/<uuid:project_id>/thread", views.thread, name="thread"),
    path("admin/prompt-preview/", admin.site.admin_view(views.prompt_preview), name="prompt-preview"),
]
