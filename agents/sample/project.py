"""The sample project, for a first look. All in it is written in advance, and says so."""

import tomllib
from pathlib import Path

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import get_language
from django.views.decorators.http import require_POST

from cocreate.accounts.models import User
from cocreate.documents.actions import create_document
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import Edit, suggest_for_memory
from cocreate.projects.actions import create_project
from cocreate.projects.models import Project
from cocreate.web.http import SignedInRequest
from memory.actions import remember


@transaction.atomic
def start_sample(user: User, language: str) -> Project:
    sample = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    project = create_project(user=user, name=sample["name"])
    _tour, draft = (
        create_document(project=project, author=Author(user), **each) for each in sample["documents"]
    )
    for each in sample["memories"]:
        memory = remember(user=user, project=project, content=each["content"])
        if "find" in each:
            edit = Edit(each["find"], each["replace"], memory.content)
            suggest_for_memory(document=draft, edit=edit, memory_id=memory.pk)
    return project


@require_POST
def open_sample(request: SignedInRequest) -> HttpResponse:
    return redirect(start_sample(request.user, get_language() or "en"))
