"""The studio's fragments for choosing and setting up a conversation."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from cocreate.conversations.actions import find_conversation, listed
from cocreate.llm.model_choice import available_models
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest
from modes.actions import find_mode
from modes.presets import READER_MODE


def _current(request: SignedInRequest, project_id: UUID) -> dict[str, Any]:
    """`route` is where its settings go. A mode has no conversation until one is needed."""
    project, mode = find_project(request.user, project_id), find_mode(request.user, request.GET.get("mode"))
    conversation = listed(project.conversations.filter(user=request.user, mode=mode, current=True)).first()
    route = (
        f"PATCH /conversations/{conversation.pk}"
        if conversation
        else f"POST /projects/{project.pk}/conversations"
    )
    plays_reader = mode.name.startswith(READER_MODE) or (conversation and conversation.persona_id)
    return {
        "project": project,
        "mode": mode,
        "conversation": conversation,
        "route": route,
        "plays_reader": plays_reader,
    }


def bar(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    return render(request, "conversations/bar.html", _current(request, project_id))


def settings(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    context, models = _current(request, project_id), list(map(str, available_models()))
    usual = _("As usual (%(name)s)") % {"name": context["mode"].model or next(iter(models), "–")}
    return render(request, "conversations/settings.html", {**context, "models": models, "usual": usual})


def conversation_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project, query = find_project(request.user, project_id), request.GET.get("q", "")
    found = listed(project.conversations.filter(user=request.user), query=query).filter(opening__isnull=False)  # type: ignore[misc]
    return render(
        request, "conversations/list.html", {"project": project, "conversations": found[:200], "query": query}
    )


def transcript(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """For a conversation whose mode is archived, and so has no place in the chat."""
    conversation = find_conversation(request.user, conversation_id)
    context = {
        "conversation": conversation,
        "mode": conversation.mode,
        "said": conversation.messages.standing(),
    }
    return render(request, "conversations/transcript.html", context)
