from django.contrib.auth.decorators import login_not_required
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from agents.protocol.api import api, no_route

urlpatterns = [
    path("", api.urls),
    re_path("^(?:assistants|threads|runs|store)\\b", login_not_required(csrf_exempt(no_route))),
]
