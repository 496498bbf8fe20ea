"""The studio's fragments about memory."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from pydantic import ValidationError

from cocreate.conversations.runs import find_run
from cocreate.documents.actions import documents_in
from cocreate.jobs.models import Job
from cocreate.llm.model_choice import chosen_model
from cocreate.projects.actions import find_project
from cocreate.text.plain import describe_errors
from cocreate.web.http import SignedInRequest
from memory.actions import ACTIVE, PROPOSED, MemorySearch, find_memory, memories_for, with_sources
from memory.history import changes_of, memories_given_to
from memory.job_queue import UNDER_WAY, jobs_for
from memory.outdated_documents import outdated_passages
from memory.preselection import left_out
from memory.project_settings import effective_settings
from modes.actions import find_mode, modes_of

PAGE = 100


def memory_list(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    try:
        search = MemorySearch.model_validate({name: value for name, value in request.GET.items() if value})
    except ValidationError as error:
        return HttpResponseBadRequest(describe_errors(error.errors()), content_type="text/plain")
    around = with_sources(memories_for(request.user, project))
    found = search.among(around, request.user).reverse()
    jobs, model = jobs_for(request.user, project.pk), chosen_model()
    last = jobs.last()
    switches = effective_settings(request.user, project, find_mode(request.user, request.GET.get("mode")))
    shown = list(found if request.GET.get("all") else found[:PAGE])
    context = {
        "project": project,
        "is_shared": project.memberships.count() > 1,
        "search": search,
        "narrowed": search != MemorySearch(),
        "proposed": around.filter(status=PROPOSED) if search.status == ACTIVE else [],
        "memories": shown,
        "lagging": outdated_passages([memory.pk for memory in shown]),
        "count": found.count(),
        "left_out": left_out(request.user, project, model=model) if model and not switches["paused"] else [],
        "working": jobs.filter(status__in=UNDER_WAY).first(),
        "paused": jobs.filter(status=Job.Status.PAUSED).last(),
        "failed": last if last and last.status == Job.Status.FAILED else None,
        "switches": switches,
        "modes": modes_of(request.user),
        "documents": documents_in(project).only("name", "project"),
    }
    return render(request, "memory/list.html", context)


def memory_history(request: SignedInRequest, memory_id: UUID) -> HttpResponse:
    """Where a memory came from, and what has become of it."""
    memory = find_memory(request.user, memory_id)
    own = memory.message and memory.message.conversation.user_id == request.user.pk
    context = {
        "memory": memory,
        "message": memory.message if own else None,
        "changes": changes_of(request.user).filter(memory=memory).select_related("owner").reverse(),
    }
    return render(request, "memory/history.html", context)


def memories_given(request: SignedInRequest, run_id: UUID) -> HttpResponse:
    return render(
        request, "memory/given_to_reply.html", {"given": memories_given_to(find_run(request.user, run_id))}
    )
