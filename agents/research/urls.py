from django.urls import path

from agents.research import views

urlpatterns = [
    path("projects/<uuid:project_id>/sources", views.source_list, name="sources"),
    path("projects/<uuid:project_id>/mentionable", views.mentionable, name="mentionable-sources"),
    path("documents/<uuid:document_id>/citation-checks", views.citation_report),
    path("settings/search", views.search_page, name="search-settings"),
    path("settings/search/test", views.test_search, name="test-search"),
]
