from django.urls import path

from cocreate.projects import views

urlpatterns = [
    path("projects/<uuid:project_id>/update", views.update, name="update-project"),
    path("projects/<uuid:project_id>/phase", views.phase_form, name="phase-form"),
    path("projects/<uuid:project_id>/personas", views.personas, name="personas"),
    path("projects/<uuid:project_id>/profiles", views.profiles, name="profiles"),
    path("projects/<uuid:project_id>/usage", views.token_usage, name="usage"),
    path("projects/<uuid:project_id>/sharing", views.sharing, name="sharing"),
    path("projects/<uuid:project_id>/sharing-note", views.sharing_note, name="sharing-note"),
    path("join/<slug:secret>", views.join, name="join"),
]
