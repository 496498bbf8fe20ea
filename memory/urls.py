from django.urls import path

from memory import views
from memory.proposals.api import dialog

urlpatterns = [
    path("projects/<uuid:project_id>/memories", views.memory_list, name="memory-list"),
    path("projects/<uuid:project_id>/memories/moving-in", dialog, name="moving-memories"),
    path("memories/<uuid:memory_id>", views.memory_history, name="memory-story"),
    path("runs/<uuid:run_id>/memories", views.memories_given, name="memories-given"),
]
