"""The admin's view of a whole prompt."""

import json

from django import forms
from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from agents.turns.snapshot import memories_for
from cocreate.conversations.models import Conversation
from cocreate.conversations.requests import Chat
from cocreate.documents.actions import documents_in
from cocreate.llm.chat_model import SAFE_OUTPUT, SAFE_WINDOW, Capabilities, Model
from cocreate.llm.model_choice import chosen_model
from cocreate.llm.providers import BUILTIN
from cocreate.llm.tokens import estimate_json, estimate_messages
from cocreate.projects.models import Project
from cocreate.web.http import SignedInRequest
from memory.recall import within_budget
from modes.models import AgentMode


class PreviewForm(forms.Form):
    mode = forms.ModelChoiceField(AgentMode.objects.all(), label=_("Mode"), empty_label=None)
    project = forms.ModelChoiceField(Project.objects.all(), label=_("Project"), empty_label=None)


@permission_required(
    ["modes.view_agentmode", "memory.view_memoryitem", "documents.view_document"], raise_exception=True
)
def prompt_preview(request: SignedInRequest) -> HttpResponse:
    """The admin's view of what the model is sent on a first turn, with the first document open."""
    from langchain_core.messages import HumanMessage

    from agents.graph.execution import first_state
    from agents.prompting.assembly import prompt_for

    form = PreviewForm(
        {
            "mode": request.GET.get("mode") or AgentMode.objects.first(),
            "project": request.GET.get("project") or Project.objects.first(),
        }
    )
    page = {**admin.site.each_context(request), "title": _("Full prompt"), "form": form}
    if form.is_valid():
        project = form.cleaned_data["project"]
        model = chosen_model() or Model(BUILTIN, "", Capabilities(SAFE_WINDOW, SAFE_OUTPUT))
        conversation = Conversation(user=request.user, project=project, mode=form.cleaned_data["mode"])
        opened, memories = documents_in(project).only("project").first(), memories_for(conversation)
        state = first_state(
            conversation,
            Chat(document_id=opened.pk if opened else None),
            model,
            history=[HumanMessage(str(_("(The writer's message)")))],
            memories=within_budget(memories.foremost, model) if memories else None,
        )
        context = prompt_for(conversation, model, state)
        page |= {
            "prompt": context.messages,
            "tools": json.dumps(context.tools, indent=2, ensure_ascii=False),
            "tokens": estimate_messages(context.messages) + estimate_json(context.tools),
            "model": model,
        }
    return render(request, "admin/prompt_preview.html", page)
