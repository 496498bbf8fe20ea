from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from cocreate.web.http import SignedInRequest


def quick_actions(request: SignedInRequest) -> HttpResponse:
    """The studio's fragment with the writer's custom actions."""
    return render(request, "modes/quick_actions.html", {"actions": request.user.quick_actions.all()})


urlpatterns = [path("actions", quick_actions, name="quick-actions")]
