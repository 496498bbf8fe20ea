import json
from itertools import zip_longest
from uuid import UUID

from django import forms
from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import ensure_csrf_cookie
from langchain_core.messages import HumanMessage

from agents import actions
from agents.turn import Viewpoint
from cocreate.conversations.actions import current_messages
from cocreate.conversations.models import Message
from cocreate.documents.actions import documents_in
from cocreate.documents.models import LANGUAGES
from cocreate.llm.choice import Model, chosen_model
from cocreate.llm.providers import BUILTIN, SAFE_OUTPUT, SAFE_WINDOW
from cocreate.llm.tokens import estimate_json, estimate_messages
from cocreate.projects.actions import find_project
from cocreate.projects.models import Project
from cocreate.web import SignedInRequest
from memory.history import Chip, chips_of
from memory.recall import recall
from memory.switches import as_they_stand
from modes.actions import find_mode, modes_of
from modes.models import AgentMode
from modes.presets import DEFAULT_MODE

PAGE = 60


@ensure_csrf_cookie
def studio(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    context = {
        "project": project,
        "modes": modes_of(request.user),
        "default_mode": DEFAULT_MODE,
        "languages": LANGUAGES,
        "actions": actions,
    }
    return render(request, "studio/studio.html", context)


def thread(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The studio's fragment with the end of a mode's conversation."""
    mode = find_mode(request.user, request.GET.get("mode"))
    project = find_project(request.user, project_id)
    messages = current_messages(user=request.user, project=project, mode=mode)
    pages = request.GET.get("pages", "")
    shown = PAGE * (int(pages[:4]) if pages.isdecimal() else 1)
    newest = list(messages.reverse()[: shown + 1])
    context = {
        "mode": mode,
        "thread": _with_chips(newest[:shown][::-1]),
        "switches": as_they_stand(request.user, project, mode),
        "has_earlier": len(newest) > shown,
        "run": newest[0].conversation.runs.last() if newest else None,
    }
    return render(request, "conversations/thread.html", context)


def _with_chips(messages: list[Message]) -> list[tuple[Message, list[Chip]]]:
    """What a turn did to memory shows after the turn's last message."""
    chips = chips_of(messages)
    paired: list[tuple[Message, list[Chip]]] = []
    asked = None
    for message, following in zip_longest(messages, messages[1:]):
        asked = message.pk if message.role == Message.Role.USER else asked
        ends_turn = following is None or following.role == Message.Role.USER
        paired.append((message, chips.get(asked, []) if ends_turn else []))
    return paired


class PreviewForm(forms.Form):
    mode = forms.ModelChoiceField(AgentMode.objects.all(), label=_("Mode"), empty_label=None)
    project = forms.ModelChoiceField(Project.objects.all(), label=_("Project"), empty_label=None)


@permission_required(
    ["modes.view_agentmode", "memory.view_memoryitem", "documents.view_document"], raise_exception=True
)
def prompt_preview(request: SignedInRequest) -> HttpResponse:
    """The admin's view of what the model is sent on a first turn, with the first document open."""
    from agents.graph.context import assemble
    from agents.graph.state import initial_state

    form = PreviewForm(
        {
            "mode": request.GET.get("mode") or AgentMode.objects.first(),
            "project": request.GET.get("project") or Project.objects.first(),
        }
    )
    page = {**admin.site.each_context(request), "title": _("Full prompt"), "form": form}
    if form.is_valid():
        project = form.cleaned_data["project"]
        model = chosen_model() or Model(BUILTIN, "", SAFE_WINDOW, SAFE_OUTPUT)
        view = Viewpoint(request.user, project, form.cleaned_data["mode"], model)
        question = HumanMessage(str(_("(The writer's message)")))
        memories = recall(request.user, project, model=model)
        state = initial_state(view, [question], documents_in(project).first(), memories)
        context = assemble(view, state)
        page |= {
            "prompt": context.messages,
            "tools": json.dumps(context.tools, indent=2, ensure_ascii=False),
            "tokens": estimate_messages(context.messages) + estimate_json(context.tools),
            "model": model,
        }
    return render(request, "admin/prompt_preview.html", page)
