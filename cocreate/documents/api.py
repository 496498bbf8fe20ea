from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find, find_optional
from cocreate.db.transactions import restartable
from cocreate.documents import actions
from cocreate.documents.editing.drafts import offered
from cocreate.documents.editing.saving import save_text, save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import open_suggestions
from cocreate.documents.models import MAX_WORD_GOAL, Document, Suggestion
from cocreate.documents.planning.briefs import plan_document, staleness_of, with_sources
from cocreate.projects.actions import find_project
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import EDITOR, require_membership
from cocreate.text.diff import Segment, segments
from cocreate.web.http import SignedInRequest, caller

router = Router(tags=["documents"])

WordGoal = Annotated[
    int, Field(ge=0, le=MAX_WORD_GOAL, description="0 for none. A Chinese character counts as a word.")
]


class PlanIn(Schema):
    phase_id: UUID | None = Field(None, description="A new document is in the current phase by default.")
    brief: str | None = Field(None, description="What the document is to say.")
    builds_on: list[UUID] | None = Field(None, description="The documents that it is written from.")


class DocumentIn(PlanIn):
    name: str | None = Field(None, description="Without one, the document is called Untitled.")
    text: str = ""
    kind: Document.Kind | None = None
    language: str | None = Field(None, description="The programming language of a code document.")
    word_goal: WordGoal | None = None


class TextIn(Schema):
    text: str
    base_revision: int
    base_text: str | None = Field(
        None, description="The text at `base_revision`, to have a stale save merged."
    )
    keep: Literal["mine", "theirs", "both"] | None = Field(
        None, description="Whose change wins where two overlap."
    )
    save_id: str | None = Field(
        None,
        pattern=r"^[\w-]{1,40}:\d{1,12}$",
        description="`editor:count`. Sending an editor's last save again changes nothing.",
    )
    autosave: bool = Field(False, description="Consecutive autosaves share a version.")
    member_id: UUID | None = Field(
        None, description="Your membership when the text was typed. If that has ended, the answer is 403."
    )


class DocumentChanges(PlanIn):
    name: str | None = None
    binned: bool | None = None
    language: str | None = None
    index: int | None = Field(None, ge=0, description="Its new place among the project's documents.")
    word_goal: WordGoal | None = None
    status: Document.Status | None = Field(None, description="`notes` keeps it out of the book's count.")


class DocumentOut(Schema):
    id: UUID
    project_id: UUID
    name: str
    kind: Document.Kind
    language: str
    text: str
    revision: int
    binned: bool
    phase_id: UUID | None
    brief: str
    builds_on: list[UUID]
    word_goal: WordGoal
    status: Document.Status
    out_of_date: bool = Field(
        description="Its brief or a document that it builds on has changed since it was written."
    )
    updated_at: datetime

    @staticmethod
    def resolve_builds_on(document: Document) -> list[UUID]:
        return [source.pk for source in document.sources]

    @staticmethod
    def resolve_out_of_date(document: Document) -> bool:
        return bool(staleness_of(document))


class SegmentOut(Schema):
    kind: Literal["same", "removed", "added"]
    text: str


class SuggestionOut(Schema):
    id: UUID
    memory_id: UUID | None
    start: int
    end: int
    old: str
    new: str
    reason: str
    status: Suggestion.Status
    mode: str | None = Field(None, alias="mode.name")
    by_person: bool = Field(description="Otherwise it is the agent's.")
    author: str | None = Field(description="Null for the agent's, and once the account is deleted.")
    own: bool = Field(description="You are its author.")
    group: UUID | None = Field(description="Its author's suggestions of this group are settled together.")
    segments: list[SegmentOut]

    @staticmethod
    def resolve_own(suggestion: Suggestion, context: dict[str, Any]) -> bool:
        return suggestion.user_id == caller(context).pk and not suggestion.author_name

    @staticmethod
    def resolve_memory_id(suggestion: Suggestion, context: dict[str, Any]) -> UUID | None:
        return suggestion.memory_id if suggestion.is_explained_to(caller(context)) else None

    @staticmethod
    def resolve_reason(suggestion: Suggestion, context: dict[str, Any]) -> str:
        return suggestion.reason if suggestion.is_explained_to(caller(context)) else ""

    @staticmethod
    def resolve_segments(suggestion: Suggestion) -> list[Segment]:
        if suggestion.by_person:
            as_typed = [Segment("removed", suggestion.old), Segment("added", suggestion.new)]
            return [each for each in as_typed if each.text]
        return segments(suggestion.old, suggestion.new)


class AnchorOut(Schema):
    id: UUID
    start: int
    end: int


class PageOut(DocumentOut):
    """A document with all that an editor shows on it."""

    suggestions: list[SuggestionOut] = Field(description="The open ones, placed in this revision's text.")
    drafts: list[UUID] = Field(description="Your drafts on offer.")
    comments: list[AnchorOut] = Field(description="Where the open threads are in this revision's text.")

    @staticmethod
    def resolve_comments(document: Document) -> list[Any]:
        return list(document.comments.filter(thread=None, resolved=False).values("id", "start", "end"))

    @staticmethod
    def resolve_suggestions(document: Document) -> list[Suggestion]:
        return list(open_suggestions(document).select_related("mode", "user"))

    @staticmethod
    def resolve_drafts(document: Document, context: dict[str, Any]) -> list[UUID]:
        return list(offered(document, caller(context)).values_list("id", flat=True))


class OverlapOut(Schema):
    mine: str
    theirs: str
    before_mine: str
    after_mine: str
    before_theirs: str
    after_theirs: str


class StaleOut(Schema):
    detail: str
    text: str
    revision: int
    overlaps: list[OverlapOut]


@router.get("/projects/{project_id}/documents", response=list[DocumentOut])
@paginate
def list_documents(request: SignedInRequest, project_id: UUID, binned: bool = False) -> QuerySet[Document]:
    project = find_project(request.user, project_id)
    save_typing(project.pk)
    return with_sources(project.documents.filter(binned=True) if binned else actions.documents_in(project))


def _planned(document: Document, plan: PlanIn) -> Document:
    project = document.project
    if "phase_id" in plan.model_fields_set:
        actions.set_phase(document=document, phase=find_optional(phases_in(project), plan.phase_id))
    if plan.brief is None and plan.builds_on is None:
        return document
    sources = (
        None
        if plan.builds_on is None
        else [find(actions.documents_in(project), pk=pk) for pk in plan.builds_on]
    )
    return plan_document(document=document, brief=plan.brief, builds_on=sources)


@router.post("/projects/{project_id}/documents", response={201: DocumentOut})
def create_document(request: SignedInRequest, project_id: UUID, body: DocumentIn) -> Document:
    project = find_project(request.user, project_id, role=EDITOR)
    fields = body.model_dump(exclude_none=True, exclude=set(PlanIn.model_fields))
    with transaction.atomic():
        return _planned(actions.create_document(project=project, author=Author(request.user), **fields), body)


@router.get("/documents/{document_id}", response=PageOut)
def get_document(request: SignedInRequest, document_id: UUID) -> Document:
    return actions.find_document(request.user, document_id)


@router.put("/documents/{document_id}", response={200: PageOut, 409: StaleOut})
def save_document(request: SignedInRequest, document_id: UUID, body: TextIn) -> Document:
    document = actions.find_document(request.user, document_id, role=EDITOR)
    if body.member_id:
        require_membership(request.user, body.member_id)
    return save_text(document=document, author=Author(request.user), **body.model_dump(exclude={"member_id"}))


@router.patch("/documents/{document_id}", response=DocumentOut)
def update_document(request: SignedInRequest, document_id: UUID, body: DocumentChanges) -> Document:
    """Rename, move, plan, set the language, the status or the word goal, or restore from the bin."""
    document = actions.find_document(request.user, document_id, with_bin=True, role=EDITOR)
    return _changed(document, body)


@restartable
def _changed(document: Document, changes: DocumentChanges) -> Document:
    rest = changes.model_dump(exclude=set(PlanIn.model_fields))
    return actions.update_document(document=_planned(document, changes), **rest)


@router.delete("/documents/{document_id}", response={204: None})
def bin_document(request: SignedInRequest, document_id: UUID) -> None:
    actions.update_document(
        document=actions.find_document(request.user, document_id, role=EDITOR), binned=True
    )


@router.post("/documents/{document_id}/duplicate", response={201: DocumentOut})
def duplicate_document(request: SignedInRequest, document_id: UUID) -> Document:
    source = actions.find_document(request.user, document_id, role=EDITOR)
    return actions.derive_document(
        source=source,
        author=Author(request.user),
        label=_("copy"),
        text=source.text,
        word_goal=source.word_goal,
    )
