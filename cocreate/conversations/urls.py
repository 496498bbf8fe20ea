from django.urls import path

from cocreate.conversations import views

urlpatterns = [
    path("projects/<uuid:project_id>/conversation", views.bar, name="conversation-bar"),
    path("projects/<uuid:project_id>/conversation/settings", views.settings, name="conversation-settings"),
    path("projects/<uuid:project_id>/conversations", views.conversation_list, name="conversations"),
    path("conversations/<uuid:conversation_id>", views.transcript, name="transcript"),
]
