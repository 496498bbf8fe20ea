from django.urls import path

from cocreate.llm import views

urlpatterns = [
    path("settings/model", views.model_page, name="model"),
    path("settings/model/if-needed", views.model_if_needed, name="model-if-needed"),
    path("settings/model/known", views.known_models, name="known-models"),
    path("settings/model/test", views.test_model, name="test-model"),
    path("settings/model/status", views.model_status, name="model-status"),
]
