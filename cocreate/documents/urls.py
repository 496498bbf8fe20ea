from django.urls import path

from cocreate.documents import views
from cocreate.documents.citations import views as citation_views
from cocreate.documents.feedback import views as feedback_views
from cocreate.documents.planning import views as planning_views

urlpatterns = [
    path("projects/<uuid:project_id>/documents", planning_views.document_list, name="document-list"),
    path("projects/<uuid:project_id>/passages", planning_views.passages, name="passages"),
    path("projects/<uuid:project_id>/export-settings", views.export_settings),
    path("documents/<uuid:document_id>/plan", planning_views.plan),
    path("documents/<uuid:document_id>/brief", planning_views.brief_form),
    path("documents/<uuid:document_id>/split", planning_views.split_form),
    path("attachments/<uuid:attachment_id>", planning_views.attachment),
    path("documents/<uuid:document_id>/versions", views.version_list),
    path("documents/<uuid:document_id>/offer", views.draft_offer),
    path("documents/<uuid:document_id>/comments", feedback_views.comment_list),
    path("projects/<uuid:project_id>/references", citation_views.reference_window),
    path("projects/<uuid:project_id>/references.json", citation_views.reference_labels),
    path("projects/<uuid:project_id>/references/list", citation_views.reference_list),
    path("projects/<uuid:project_id>/references/new", citation_views.new_reference_form),
    path("references/<uuid:reference_id>", citation_views.reference_form),
    path("diagram", views.diagram),
    path("inbox", feedback_views.inbox, name="inbox"),
    path("inbox/<uuid:notification_id>", feedback_views.open_notification, name="notification"),
    path("versions/<uuid:version_id>", views.version_view, name="version"),
]
