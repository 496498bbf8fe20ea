from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.conversations import actions
from cocreate.conversations.actions import proposals_of, settle_proposal
from cocreate.conversations.exporting import as_markdown
from cocreate.conversations.models import Conversation, Message, Proposal
from cocreate.db.rows import find, find_optional
from cocreate.documents.files.names import safe_name
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import available_models, with_capabilities
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest
from modes.actions import find_mode

router = Router(tags=["conversations"])


class MessageOut(Schema):
    id: UUID
    conversation_id: UUID
    run_id: UUID | None
    role: Message.Role
    content: str
    reasoning: str
    tool_calls: list[dict[str, Any]]
    tool_call_id: str
    partial: bool = Field(description="The reply was stopped or cut off.")
    replaced_by_id: UUID | None = Field(
        description="The message that stands in this turn's place, or the attempt with which it was set aside."
    )
    created_at: datetime

    @staticmethod
    def resolve_reasoning(message: Message) -> str:
        return str(message.extra.get("thought", ""))


class Settings(Schema):
    title: str | None = None
    model: str | None = Field(None, description="One of `/models`. Empty means the mode's, or the studio's.")
    temperature: float | None = Field(None, ge=0, le=2)
    output_limit: int | None = Field(
        None, ge=64, le=1_000_000, description="In tokens. It only lowers the model's own."
    )
    persona_id: UUID | None = Field(None, description="The persona that the agent plays.")


class ConversationIn(Settings):
    mode: str | None = None


class ConversationChanges(Settings):
    current: bool = Field(False, description="Make it its mode's current conversation.")


class ConversationOut(Settings):
    id: UUID
    project_id: UUID
    mode: str = Field(alias="mode.name")
    current: bool
    used_at: datetime


class ProposalOut(Schema):
    id: UUID
    run_id: UUID
    tool: str
    arguments: dict[str, Any]
    description: str
    status: Proposal.Status


class ModelOut(Schema):
    name: str
    window: int
    output_limit: int
    sees: bool

    @staticmethod
    def resolve_name(model: Model) -> str:
        return str(model)

    @staticmethod
    def resolve_sees(model: Model) -> bool:
        return model.capabilities.images


def _set(conversation: Conversation, body: Settings) -> Conversation:
    changes = body.model_dump(include=set(Settings.model_fields), exclude_unset=True)
    if "persona_id" in changes:
        changes["persona"] = find_optional(conversation.project.personas.all(), changes.pop("persona_id"))
    return actions.update_conversation(conversation, **changes)


@router.get("/models", response=list[ModelOut])
@paginate
def list_models(request: SignedInRequest) -> list[Model]:
    """Those that a conversation or a mode can choose, the studio's own first."""
    return [with_capabilities(model) for model in available_models()]


@router.get("/projects/{project_id}/conversations", response=list[ConversationOut])
@paginate
def list_conversations(
    request: SignedInRequest, project_id: UUID, mode: str | None = None, q: str = ""
) -> QuerySet[Conversation]:
    """Yours, the last used first. `q` searches titles and messages."""
    own = find_project(request.user, project_id).conversations.filter(user=request.user)
    return actions.listed(own.filter(mode=find_mode(request.user, mode)) if mode else own, query=q)


@router.post("/projects/{project_id}/conversations", response={201: ConversationOut})
def start_conversation(request: SignedInRequest, project_id: UUID, body: ConversationIn) -> Conversation:
    """It becomes the mode's current one."""
    project, mode = find_project(request.user, project_id), find_mode(request.user, body.mode)
    with transaction.atomic():
        return _set(actions.start_conversation(user=request.user, project=project, mode=mode), body)


@router.get("/conversations/{conversation_id}", response=ConversationOut)
def get_conversation(request: SignedInRequest, conversation_id: UUID) -> Conversation:
    return actions.find_conversation(request.user, conversation_id)


@router.patch("/conversations/{conversation_id}", response=ConversationOut)
def update_conversation(
    request: SignedInRequest, conversation_id: UUID, body: ConversationChanges
) -> Conversation:
    """Null puts a setting back to its default."""
    conversation = _set(actions.find_conversation(request.user, conversation_id), body)
    return actions.make_current(conversation) if body.current else conversation


@router.delete("/conversations/{conversation_id}", response={204: None})
def delete_conversation(request: SignedInRequest, conversation_id: UUID) -> None:
    """What it did to documents and memories stays."""
    actions.delete_conversation(actions.find_conversation(request.user, conversation_id))


@router.get("/conversations/{conversation_id}/messages", response=list[MessageOut])
@paginate
def list_conversation_messages(
    request: SignedInRequest, conversation_id: UUID, replaced: bool = False
) -> QuerySet[Message]:
    """Oldest first. With `replaced`, the turns that were regenerated or sent again are among them."""
    messages = actions.find_conversation(request.user, conversation_id).messages
    return messages.exclude(role=Message.Role.SUMMARY) if replaced else messages.standing()


@router.get("/conversations/{conversation_id}/export")
def export_conversation(request: SignedInRequest, conversation_id: UUID) -> HttpResponse:
    """As Markdown."""
    conversation = actions.find_conversation(request.user, conversation_id)
    disposition = content_disposition_header(True, safe_name(conversation.title or str(conversation), ".md"))
    return HttpResponse(
        as_markdown(conversation),
        content_type="text/markdown; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


@router.get("/projects/{project_id}/messages", response=list[MessageOut])
@paginate
def list_messages(request: SignedInRequest, project_id: UUID, mode: str | None = None) -> QuerySet[Message]:
    """Your current conversation in a mode, oldest first."""
    project = find_project(request.user, project_id)
    return actions.current_messages(user=request.user, project=project, mode=find_mode(request.user, mode))


@router.get("/conversations/{conversation_id}/proposals", response=list[ProposalOut])
@paginate
def list_proposals(request: SignedInRequest, conversation_id: UUID) -> QuerySet[Proposal]:
    """To confirm one, send its id to the chat route as `proposal_id`."""
    return Proposal.objects.filter(run__conversation=actions.find_conversation(request.user, conversation_id))


@router.delete("/proposals/{proposal_id}", response={204: None})
def dismiss_proposal(request: SignedInRequest, proposal_id: UUID) -> None:
    settle_proposal(find(proposals_of(request.user), pk=proposal_id), Proposal.Status.DISMISSED)
