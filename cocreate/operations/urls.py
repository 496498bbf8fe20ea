from django.urls import path

from cocreate.operations import views

urlpatterns = [path("ready", views.ready), path("metrics", views.metrics)]
