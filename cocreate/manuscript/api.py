"""Routes for a project's documents as one work."""

from datetime import date
from typing import Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from django.utils import timezone
from django.utils.translation import gettext as _
from ninja import Field, Query, Router, Schema

from cocreate.db.rows import find
from cocreate.documents.api import WordGoal
from cocreate.documents.editing import find_replace, word_goals
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.manuscript.cards import cards_of, total_words
from cocreate.manuscript.remaining_mentions import remaining_mentions
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["manuscript"])


class ChapterOut(Schema):
    id: UUID
    name: str
    phase_id: UUID | None
    status: Document.Status
    words: int
    word_goal: WordGoal
    summary: str
    summary_kind: Literal["synopsis", "brief", "opening"]


class ManuscriptOut(Schema):
    words: int = Field(description="Of all chapters but those whose status is `notes`.")
    word_goal: WordGoal
    chapters: list[ChapterOut]


class GoalsIn(Schema):
    word_goal: WordGoal | None = Field(None, description="For the whole project.")
    daily_goal: WordGoal | None = Field(None, description="Your own, in this project.")


class GoalsOut(Schema):
    word_goal: WordGoal
    daily_goal: WordGoal


class DayOut(Schema):
    date: date
    words: int = Field(description="Those that you added, less those that you removed.")


class ProgressOut(GoalsOut):
    days: list[DayOut] = Field(description="The last is today.")


class ReplaceIn(Schema):
    find: str
    replace: str
    whole_word: bool = False
    match_case: bool = True
    preview: bool = Field(False, description="Change nothing, and tell what would change.")


class MatchOut(Schema):
    start: int
    end: int
    before: str
    old: str
    after: str


class NamedOut(Schema):
    id: UUID
    name: str


class FoundOut(NamedOut):
    count: int
    matches: list[MatchOut] = Field(description="The first 20, as they were, and 200 in all.")


class MentionsOut(Schema):
    memories: list[str]
    briefs: list[str] = Field(description="The names of their documents.")
    document_names: list[str]
    story_notes: list[str]


class ReplaceOut(Schema):
    id: UUID | None = Field(description="To undo it by. Null if nothing was changed.")
    count: int
    documents: list[FoundOut]
    other_forms: dict[str, int] = Field(description="Words that hold the old one and are not replaced.")
    still_in: MentionsOut = Field(description="What holds the old word and is not changed.")


class UndoneOut(Schema):
    edited_since: list[NamedOut] = Field(description="The documents in which an edited match stays as it is.")


@router.get("/projects/{project_id}/manuscript", response=ManuscriptOut)
def get_manuscript(request: SignedInRequest, project_id: UUID) -> dict[str, Any]:
    """The documents in order, without their texts and without code."""
    project = find_project(request.user, project_id)
    cards = cards_of(project)
    return {"words": total_words(cards), "word_goal": project.word_goal, "chapters": cards}


@router.get("/projects/{project_id}/progress", response=ProgressOut)
def get_progress(
    request: SignedInRequest,
    project_id: UUID,
    days: int = Query(30, ge=1, le=3660),  # type: ignore[type-arg]
    time_zone: str = "",
) -> dict[str, Any]:
    """The words that you wrote each day. `time_zone` is a name such as Asia/Shanghai, by default the server's."""
    project = find_project(request.user, project_id)
    try:
        zone = ZoneInfo(time_zone) if time_zone else timezone.get_current_timezone()
    except (KeyError, ValueError, OSError):
        raise Refusal(_("“%(name)s” is not the name of a time zone.") % {"name": time_zone[:60]}) from None
    save_typing(project.pk)
    return {
        "word_goal": project.word_goal,
        "daily_goal": find(project.memberships.all(), user=request.user).daily_goal,
        "days": [each._asdict() for each in word_goals.days_of(request.user, project, zone=zone, count=days)],
    }


@router.patch("/projects/{project_id}/goals", response=GoalsOut)
def set_goals(request: SignedInRequest, project_id: UUID, body: GoalsIn) -> GoalsOut:
    project = find_project(request.user, project_id, role=EDITOR)
    word_goals.set_goals(user=request.user, project=project, **body.model_dump())
    member = find(project.memberships.all(), user=request.user)
    return GoalsOut(word_goal=project.word_goal, daily_goal=member.daily_goal)


@router.post("/projects/{project_id}/replace", response=ReplaceOut)
def replace_text(request: SignedInRequest, project_id: UUID, body: ReplaceIn) -> dict[str, Any]:
    """In the texts of all documents. Both texts are literal."""
    project = find_project(request.user, project_id, role=EDITOR)
    search = find_replace.checked_search(body.find, whole_word=body.whole_word, match_case=body.match_case)
    if body.preview:
        outcome = find_replace.preview_replacement(project, search, body.replace)
    else:
        author = Author(request.user)
        outcome = find_replace.replace_text(
            project=project, author=author, search=search, replacement=body.replace
        )
    still_in = remaining_mentions(search, project=project, user=request.user)
    return {**vars(outcome), "count": outcome.count, "still_in": still_in}


@router.post("/replacements/{replacement_id}/undo", response=UndoneOut)
def undo_replacement(request: SignedInRequest, replacement_id: UUID) -> find_replace.Undone:
    """In all its documents. What has been typed since stays."""
    record = find_replace.find_replacement(request.user, replacement_id)
    return find_replace.undo_replacement(record=record, author=Author(request.user))
