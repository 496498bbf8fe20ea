from django.urls import path

from agents.review import views

urlpatterns = [
    path("projects/<uuid:project_id>/panel", views.panel_choice, name="panel-choice"),
    path("projects/<uuid:project_id>/judges", views.judge_editor, name="judges"),
    path("documents/<uuid:document_id>/reports", views.report_list),
]
