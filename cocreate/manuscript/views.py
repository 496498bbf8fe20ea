"""The studio's fragments for the manuscript view."""

from itertools import groupby
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from cocreate.db.rows import find
from cocreate.documents.chapters.undo import last_regrouping
from cocreate.documents.editing.word_goals import days_of
from cocreate.documents.models import Document
from cocreate.manuscript.cards import cards_of, total_words
from cocreate.projects.actions import find_project
from cocreate.projects.models import Phase
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import VIEWER
from cocreate.web.http import SignedInRequest

DAYS = 30
# Of the chart, in the units of its view box.
HEIGHT, BAR = 40, 6


def board(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    cards, phases = cards_of(project), dict[UUID | None, Phase]()
    phases |= {each.pk: each for each in phases_in(project)}
    days = days_of(request.user, project, zone=timezone.get_current_timezone(), count=DAYS)
    member = find(project.memberships.all(), user=request.user)
    daily_goal, labels = member.daily_goal, {value: str(label) for value, label in Document.Status.choices}
    top = max(1, daily_goal, *(each.words for each in days))
    heights = [max(round(HEIGHT * each.words / top), 2) if each.words > 0 else 1 for each in days]
    context = {
        "project": project,
        "may_edit": member.role != VIEWER,
        "groups": [
            (phases.get(pk), [(each, labels[each.status]) for each in own])
            for pk, own in groupby(cards, lambda each: each.phase_id)
        ],
        "regrouped": last_regrouping(project, request.user),
        "words": total_words(cards),
        "chapters": sum(not each.is_notes for each in cards),
        "today": days[-1].words,
        "lately": sum(each.words for each in days),
        "daily_goal": daily_goal,
        "bars": [(day, BAR * at, HEIGHT - heights[at], heights[at]) for at, day in enumerate(days)],
        "goal_line": HEIGHT - round(HEIGHT * daily_goal / top),
    }
    return render(request, "manuscript/board.html", context)


def goals_form(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    member = find(project.memberships.all(), user=request.user)
    return render(request, "manuscript/goals_form.html", {"project": project, "member": member})


urlpatterns = [
    path("projects/<uuid:project_id>/manuscript", board, name="manuscript"),
    path("projects/<uuid:project_id>/goals", goals_form, name="goals"),
]
