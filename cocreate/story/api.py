from datetime import datetime
from decimal import Decimal
from typing import Literal, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.documents.actions import find_document
from cocreate.documents.api import SuggestionOut
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Suggestion
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.story import actions, queries
from cocreate.story.models import Contradiction, Fact, Reading, Story, Subject
from cocreate.web.http import SignedInRequest

router = Router(tags=["story notes"])
Row = TypeVar("Row", Subject, Fact, Contradiction)


class StoryCostOut(Schema):
    input_tokens: int
    output_tokens: int
    paid: bool
    cost: Decimal | None = Field(description="In US dollars. Null if the price is not known.")


class StoryOut(Schema):
    automatic: bool = Field(alias="story.automatic", description="Whether changed passages are read unasked.")
    task: Literal["", "read", "check"] = Field(
        alias="story.task", description="Empty if nothing is under way."
    )
    stage: str = Field(alias="story.stage")
    done: int = Field(alias="story.done", description="The steps of the stage that are done.")
    total: int = Field(alias="story.total")
    error: str = Field(alias="story.error")
    checked_at: datetime | None = Field(alias="story.checked_at")
    needs_reading: bool
    model: str = Field(description="The one that the costs are for.")
    reading_cost: StoryCostOut | None = Field(description="An estimate. Null while no model is chosen.")
    rereading_cost: StoryCostOut | None
    check_cost: StoryCostOut | None = Field(description="With the reading that must come first.")


class StoryIn(Schema):
    automatic: bool


class StoryReadIn(Schema):
    automatic: bool | None = None
    again: bool = Field(False, description="Read everything anew. Corrections, pins and dismissals stay.")


class SynopsisIn(Schema):
    synopsis: str = Field(description="Empty to let the model write it again.")


class SynopsisOut(Schema):
    document_id: UUID
    synopsis: str
    corrected: bool


class SubjectIn(Schema):
    names: list[str] | None = Field(
        None, description="The main one first. Another subject's name joins the two."
    )
    kind: Subject.Kind | None = None


class SubjectOut(Schema):
    id: UUID
    names: list[str]
    kind: Subject.Kind


class StoryNoteIn(Schema):
    text: str | None = None
    pinned: bool | None = None


class StoryNoteOut(Schema):
    id: UUID
    subject_id: UUID
    subject: str = Field(alias="subject.name")
    text: str
    quote: str
    document_id: UUID
    start: int
    anchor: str = Field(description="A reply links to the passage as #passage-ANCHOR.")
    pinned: bool
    corrected: bool


class ContradictionIn(Schema):
    dismissed: bool


class ContradictionOut(Schema):
    id: UUID
    problem: str
    first: StoryNoteOut
    second: StoryNoteOut
    fixes_second: bool = Field(description="Otherwise the fix is in the first passage.")
    old: str = Field(description="What the fix replaces. Empty if there is none.")
    new: str
    suggestion_id: UUID | None
    status: Literal["open", "dismissed"]


def _to_change(request: SignedInRequest, rows: QuerySet[Row], pk: UUID) -> Row:
    row = find(rows.filter(story__project__in=projects_of(request.user)), pk=pk)
    require_role(request.user, row.story.project_id, EDITOR)
    return row


def _editable(request: SignedInRequest, project_id: UUID) -> Project:
    return find_project(request.user, project_id, role=EDITOR)


@router.get("/projects/{project_id}/story", response=StoryOut)
def get_story(request: SignedInRequest, project_id: UUID) -> queries.Overview:
    """What is under way, and what a reading or a check would cost now."""
    return queries.overview_of(find_project(request.user, project_id))


@router.patch("/projects/{project_id}/story", response=StoryOut)
def update_story(request: SignedInRequest, project_id: UUID, body: StoryIn) -> queries.Overview:
    project = _editable(request, project_id)
    actions.set_automatic(project=project, user=request.user, automatic=body.automatic)
    return queries.overview_of(project)


@router.delete("/projects/{project_id}/story", response={204: None})
def delete_story(request: SignedInRequest, project_id: UUID) -> None:
    """Deletes all notes, synopses and findings, and turns automatic reading off."""
    actions.delete_notes(_editable(request, project_id))


@router.post("/projects/{project_id}/story/read", response={202: StoryOut})
def read_story(
    request: SignedInRequest, project_id: UUID, body: StoryReadIn | None = None, model: str = ""
) -> queries.Overview:
    """With `model`, it is refused if another, paid one has been chosen since."""
    project = _editable(request, project_id)
    options = body.model_dump() if body else {}
    actions.start(project=project, user=request.user, task=Story.Task.READ, shown_for=model, **options)
    return queries.overview_of(project)


@router.post("/projects/{project_id}/story/check", response={202: StoryOut})
def check_continuity(request: SignedInRequest, project_id: UUID, model: str = "") -> queries.Overview:
    """Reads what has changed, and then looks for contradictions. It takes `model` as a reading does."""
    project = _editable(request, project_id)
    actions.start(project=project, user=request.user, task=Story.Task.CHECK, shown_for=model)
    return queries.overview_of(project)


@router.post("/projects/{project_id}/story/stop", response=StoryOut)
def stop_story(request: SignedInRequest, project_id: UUID) -> queries.Overview:
    project = _editable(request, project_id)
    actions.stop(project)
    return queries.overview_of(project)


@router.get("/projects/{project_id}/story/synopses", response=list[SynopsisOut])
@paginate
def list_synopses(request: SignedInRequest, project_id: UUID) -> QuerySet[Reading]:
    return queries.readings_with_synopses(find_project(request.user, project_id))


@router.put("/documents/{document_id}/synopsis", response=SynopsisOut)
def correct_synopsis(request: SignedInRequest, document_id: UUID, body: SynopsisIn) -> Reading:
    document = find_document(request.user, document_id, role=EDITOR)
    return actions.correct_synopsis(document=document, text=body.synopsis)


@router.get("/projects/{project_id}/story/subjects", response=list[SubjectOut])
@paginate
def list_subjects(request: SignedInRequest, project_id: UUID) -> QuerySet[Subject]:
    return queries.subjects_in(find_project(request.user, project_id))


@router.patch("/subjects/{subject_id}", response=SubjectOut)
def update_subject(request: SignedInRequest, subject_id: UUID, body: SubjectIn) -> Subject:
    subject = _to_change(request, Subject.objects.all(), subject_id)
    return actions.change_subject(subject=subject, **body.model_dump())


@router.get("/projects/{project_id}/story/notes", response=list[StoryNoteOut])
@paginate
def list_story_notes(
    request: SignedInRequest,
    project_id: UUID,
    subject_id: UUID | None = None,
    q: str = "",
    detached: bool = False,
) -> list[Fact]:
    """With `detached`, all the corrected or pinned ones whose quotation has gone from the text."""
    project = find_project(request.user, project_id)
    return (
        queries.detached_facts(project)
        if detached
        else queries.facts_in(project, subject_id=subject_id, query=q)
    )


@router.get("/projects/{project_id}/story/passages/{anchor}", response=StoryNoteOut)
def get_passage(request: SignedInRequest, project_id: UUID, anchor: str) -> Fact:
    """Where a link in a reply leads."""
    return queries.fact_at(find_project(request.user, project_id), anchor)


@router.patch("/notes/{note_id}", response=StoryNoteOut)
def update_story_note(request: SignedInRequest, note_id: UUID, body: StoryNoteIn) -> Fact:
    fact = _to_change(request, Fact.objects.filter(removed=False), note_id)
    return actions.change_fact(fact=fact, **body.model_dump())


@router.delete("/notes/{note_id}", response={204: None})
def remove_story_note(request: SignedInRequest, note_id: UUID) -> None:
    actions.remove_fact(_to_change(request, Fact.objects.exclude(text=""), note_id))


@router.get("/projects/{project_id}/contradictions", response=list[ContradictionOut])
@paginate
def list_contradictions(
    request: SignedInRequest, project_id: UUID, dismissed: bool = False
) -> list[Contradiction]:
    return queries.contradictions_in(find_project(request.user, project_id), dismissed=dismissed)


@router.patch("/contradictions/{contradiction_id}", response=ContradictionOut)
def dismiss_contradiction(
    request: SignedInRequest, contradiction_id: UUID, body: ContradictionIn
) -> Contradiction:
    contradiction = _to_change(request, queries.findings(), contradiction_id)
    return actions.dismiss(contradiction=contradiction, dismissed=body.dismissed)


@router.post("/contradictions/{contradiction_id}/suggest", response={201: SuggestionOut})
def suggest_continuity_fix(request: SignedInRequest, contradiction_id: UUID) -> Suggestion:
    contradiction = _to_change(request, queries.findings(), contradiction_id)
    return actions.suggest_fix(contradiction=contradiction, author=Author(request.user))
