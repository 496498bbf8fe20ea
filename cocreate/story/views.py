"""The studio's fragments about story notes."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from cocreate.projects.actions import find_project
from cocreate.story import queries
from cocreate.story.models import Subject
from cocreate.web.http import SignedInRequest

# The search finds the rest.
MOST_SUBJECTS, MOST_NOTES = 40, 200


def status(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    overview = queries.overview_of(project)
    return render(request, "story/status.html", {"project": project, **overview._asdict()})


def listing(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project, asked = find_project(request.user, project_id), request.GET
    context: dict[str, Any] = {"project": project, "kinds": Subject.Kind}
    if asked.get("tab") == "synopses":
        return render(request, "story/synopses.html", {"readings": queries.readings_with_synopses(project)})
    if asked.get("tab") == "continuity":
        context["findings"] = queries.contradictions_in(project)
        context["dismissed"] = queries.contradictions_in(project, dismissed=True)
        return render(request, "story/continuity.html", context | queries.overview_of(project)._asdict())
    subjects = list(queries.subjects_in(project))
    subject = next((each for each in subjects if str(each.pk) == asked.get("subject")), None)
    if subject or asked.get("q", "").strip():
        facts = queries.facts_in(
            project, subject_id=subject.pk if subject else None, query=asked.get("q", "")
        )
        facts.sort(key=lambda each: not each.pinned)
        context |= {"subject": subject, "facts": facts[:MOST_NOTES], "more": len(facts[MOST_NOTES:])}
        return render(request, "story/notes.html", context)
    groups = ((kind, [each for each in subjects if each.kind == kind]) for kind in Subject.Kind)
    context["groups"] = [(kind, own[:MOST_SUBJECTS], len(own[MOST_SUBJECTS:])) for kind, own in groups if own]
    context["detached"] = queries.detached_facts(project)
    return render(request, "story/subjects.html", context)


urlpatterns = [
    path("projects/<uuid:project_id>/story/status", status, name="story-status"),
    path("projects/<uuid:project_id>/story/list", listing, name="story-list"),
]
