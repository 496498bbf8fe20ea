from django.urls import path

from cocreate.teams import views

urlpatterns = [
    path("projects/<uuid:project_id>/sharing", views.sharing, name="sharing"),
    path("projects/<uuid:project_id>/sharing-note", views.sharing_note, name="sharing-note"),
    path("settings/account/delete", views.delete_account, name="delete-account"),
    path("join/<slug:secret>", views.join, name="join"),
]
