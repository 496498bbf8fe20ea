from django.urls import path

from cocreate.project_templates import views

urlpatterns = [
    path("", views.project_list, name="projects"),
    path("projects/<uuid:project_id>/template", views.template_form, name="template-form"),
    path("templates/<uuid:template_id>/delete", views.delete_template, name="delete-template"),
]
