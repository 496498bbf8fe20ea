from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Query, Router, Schema
from ninja.pagination import paginate

from cocreate.accounts.models import User
from cocreate.conversations.actions import current_conversation
from cocreate.conversations.runs import find_run
from cocreate.db.rows import find
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.web.api_input import Page
from cocreate.web.http import SignedInRequest, caller
from memory import actions, conflicts, history, job_queue, project_settings
from memory.actions import MemorySearch
from memory.models import MemoryChange, MemoryItem
from memory.secret_check import refuse_secret
from modes.actions import find_mode

router = Router(tags=["memories"])


class MemoryIn(Schema):
    content: str


class MemoryChanges(Schema):
    content: str | None = None
    pinned: bool | None = None
    status: Literal["active", "forgotten"] | None = None
    binds_only: bool | None = None
    base_content: str | None = Field(
        None, description="If the memory no longer says this, the answer is 409."
    )


class SettleIn(Schema):
    keep: conflicts.Keep = Field(description="With `both`, a global memory holds on in your other projects.")


class MoveIn(Schema):
    project_id: UUID | None = Field(description="Null makes it global.")


def _is_own(row: MemoryItem | MemoryChange, context: dict[str, Any]) -> bool:
    return row.owner_id == caller(context).pk


class WithAuthor(Schema):
    via: str = Field(description="The token's name, if another program did this over MCP.")
    author: str | None = Field(None, alias="owner.username", description="Who said it.")
    quote: str = Field(description="Empty for anyone but the author, since it is from their conversation.")
    message_id: UUID | None

    @staticmethod
    def resolve_quote(row: MemoryItem | MemoryChange, context: dict[str, Any]) -> str:
        return row.quote if _is_own(row, context) else ""

    @staticmethod
    def resolve_message_id(row: MemoryItem | MemoryChange, context: dict[str, Any]) -> UUID | None:
        return row.message_id if _is_own(row, context) else None


class ChangeOut(WithAuthor):
    id: int
    memory_id: UUID
    action: MemoryChange.Action
    content: str
    status: MemoryItem.Status
    step: UUID = Field(description="The changes of one step are undone together.")
    undone: bool
    created_at: datetime


class MemoryOut(WithAuthor):
    id: UUID
    project_id: UUID | None
    content: str
    status: MemoryItem.Status
    pinned: bool
    source_mode: str | None = Field(None, alias="source_mode.name")
    source_phase: str | None = Field(None, alias="source_phase.name")
    related_blocks: list[str] = Field(description="The names of the documents that it concerns.")
    binds_only: bool = Field(description="It holds for those documents alone.")
    is_view: bool = Field(description="It is what `source_mode` found, not the user's wish.")
    private: bool = Field(
        description="It is a view, or goes against a global memory, and you have not shared it."
    )
    suggest_global: bool = Field(description="The user spoke of all their writing.")
    contradicts_id: UUID | None = Field(
        description="A memory that this one goes against, or that a proposal would replace."
    )
    created_at: datetime
    updated_at: datetime

    @staticmethod
    def resolve_contradicts_id(memory: MemoryItem, context: dict[str, Any]) -> UUID | None:
        return memory.contradicts_id if memory.rival_for(caller(context)) else None

    @staticmethod
    def resolve_related_blocks(memory: MemoryItem) -> list[str]:
        return [document.name for document in memory.related_blocks.all()]


class MemoryList(Schema):
    items: list[MemoryOut]
    count: int
    pending: int = Field(description="The turns whose reflection is queued or running.")


class MemoryFilter(Page, MemorySearch):
    pass


def _page(user: User, memories: QuerySet[MemoryItem], query: MemoryFilter, *, pending: int) -> dict[str, Any]:
    memories = actions.with_sources(query.among(memories, user))
    return {
        "items": memories[query.offset : query.offset + query.limit],
        "count": memories.count(),
        "pending": pending,
    }


@router.get("/projects/{project_id}/memories", response=MemoryList)
def list_memories(request: SignedInRequest, project_id: UUID, query: Query[MemoryFilter]) -> dict[str, Any]:
    project = find_project(request.user, project_id)
    # Counted first, so that a list with nothing pending is complete.
    pending = job_queue.pending(project.pk)
    return _page(request.user, actions.memories_in(request.user, project), query, pending=pending)


@router.post("/projects/{project_id}/memories", response={201: MemoryOut})
def add_memory(request: SignedInRequest, project_id: UUID, body: MemoryIn) -> MemoryItem:
    project = find_project(request.user, project_id, role=EDITOR)
    refuse_secret(body.content, user=request.user)
    return actions.remember(user=request.user, project=project, content=body.content)


@router.get("/memories", response=MemoryList)
def list_global_memories(request: SignedInRequest, query: Query[MemoryFilter]) -> dict[str, Any]:
    """Memories that hold in all your projects."""
    return _page(request.user, request.user.memories.filter(project=None), query, pending=0)


@router.post("/memories", response={201: MemoryOut})
def add_global_memory(request: SignedInRequest, body: MemoryIn) -> MemoryItem:
    refuse_secret(body.content, user=request.user)
    return actions.remember(user=request.user, project=None, content=body.content)


@router.get("/memories/{memory_id}", response=MemoryOut)
def get_memory(request: SignedInRequest, memory_id: UUID) -> MemoryItem:
    return actions.find_memory(request.user, memory_id)


@router.patch("/memories/{memory_id}", response=MemoryOut)
def edit_memory(request: SignedInRequest, memory_id: UUID, body: MemoryChanges) -> MemoryItem:
    """Edit or pin it. The status `active` restores a forgotten one, and approves a proposed one.

    If an active memory already says what is approved, the answer is that one.
    """
    if body.content != actions.find_memory(request.user, memory_id, role=EDITOR).content:
        refuse_secret(body.content, user=request.user)
    return actions.revise(
        memory=actions.find_memory(request.user, memory_id, role=EDITOR), by=request.user, **body.model_dump()
    )


@router.post("/memories/{memory_id}/settle", response=MemoryOut)
def settle_memory(request: SignedInRequest, memory_id: UUID, body: SettleIn) -> MemoryItem:
    """Say which holds, this memory or the one that it contradicts. The answer is the one that does."""
    memory = actions.find_memory(request.user, memory_id, role=EDITOR)
    return conflicts.settle(memory=memory, keep=body.keep, user=request.user)


@router.post("/memories/{memory_id}/share", response=MemoryOut)
def share_memory(request: SignedInRequest, memory_id: UUID) -> MemoryItem:
    """Show a mode's view to the project's other members, and to their agents."""
    return actions.share(actions.find_memory(request.user, memory_id, role=EDITOR))


@router.delete("/memories/{memory_id}", response={204: None})
def forget_memory(request: SignedInRequest, memory_id: UUID) -> None:
    actions.forget(actions.find_memory(request.user, memory_id, role=EDITOR))


@router.post("/memories/{memory_id}/erase", response={204: None})
def erase_memory(request: SignedInRequest, memory_id: UUID) -> None:
    """Erase a forgotten memory and its history for good."""
    history.erase(actions.find_memory(request.user, memory_id, role=EDITOR))


@router.post("/memories/{memory_id}/move", response=MemoryOut)
def move_memory(request: SignedInRequest, memory_id: UUID, body: MoveIn) -> MemoryItem:
    memory = actions.find_memory(request.user, memory_id, role=EDITOR)
    project = find_project(request.user, body.project_id) if body.project_id else None
    return actions.move(memory=memory, user=request.user, project=project)


@router.get("/memories/{memory_id}/history", response=list[ChangeOut])
@paginate
def list_changes(request: SignedInRequest, memory_id: UUID) -> QuerySet[MemoryChange]:
    """The memory as it stood after each change, oldest first."""
    return (
        history.changes_of(request.user)
        .filter(memory=actions.find_memory(request.user, memory_id))
        .select_related("owner")
    )


@router.post("/memory-changes/{change_id}/undo", response={204: None})
def undo_change(request: SignedInRequest, change_id: int) -> None:
    history.undo(find(history.changes_of(request.user), pk=change_id), by=request.user)


@router.get("/runs/{run_id}/memories", response=list[ChangeOut])
@paginate
def list_given(request: SignedInRequest, run_id: UUID) -> QuerySet[MemoryChange]:
    """The memories that a reply was given, as they stood then."""
    return history.memories_given_to(find_run(request.user, run_id)).select_related("owner")


class MemorySettingsIn(Schema):
    paused: bool | None = None
    check_drafts: bool | None = None
    conversation_paused: bool | None = None


class MemorySettingsOut(Schema):
    paused: bool
    check_drafts: bool = Field(description="Run the draft check after the agent writes.")
    conversation_paused: bool = Field(description="For your current conversation in `mode`.")


@router.get("/projects/{project_id}/memory-settings", response=MemorySettingsOut)
def get_settings(request: SignedInRequest, project_id: UUID, mode: str | None = None) -> dict[str, Any]:
    return project_settings.effective_settings(
        request.user, find_project(request.user, project_id), find_mode(request.user, mode)
    )


@router.patch("/projects/{project_id}/memory-settings", response=MemorySettingsOut)
def update_settings(
    request: SignedInRequest, project_id: UUID, body: MemorySettingsIn, mode: str | None = None
) -> dict[str, Any]:
    """Paused, memory is neither read nor written, and what is said meanwhile is never read for it."""
    project, its_mode = find_project(request.user, project_id), find_mode(request.user, mode)
    if for_all := body.model_dump(exclude={"conversation_paused"}, exclude_none=True):
        require_role(request.user, project.pk, EDITOR)
        project_settings.update_settings(project=project, **for_all)
    if body.conversation_paused is not None:
        conversation = current_conversation(user=request.user, project=project, mode=its_mode)
        project_settings.pause_conversation(conversation, paused=body.conversation_paused)
    return project_settings.effective_settings(request.user, project, its_mode)
