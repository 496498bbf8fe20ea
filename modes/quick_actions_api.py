from uuid import UUID

from django.db.models import QuerySet
from ninja import Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.web.http import SignedInRequest
from modes.models import QuickAction
from modes.quick_actions import delete_quick_action, save_quick_action

router = Router(tags=["custom actions"])


class ActionChanges(Schema):
    title: str | None = None
    prompt: str | None = None
    include_memories: bool | None = None
    include_history: bool | None = None
    include_preamble: bool | None = None


class ActionIn(Schema):
    title: str
    prompt: str
    include_memories: bool = True
    include_history: bool = True
    include_preamble: bool = True


class ActionOut(ActionIn):
    id: UUID


@router.get("/actions", response=list[ActionOut])
@paginate
def list_actions(request: SignedInRequest) -> QuerySet[QuickAction]:
    """To run one, send its id to the chat route as `customQuickActionId`."""
    return request.user.quick_actions.all()


@router.post("/actions", response={201: ActionOut})
def create_action(request: SignedInRequest, body: ActionIn) -> QuickAction:
    return save_quick_action(QuickAction(owner=request.user), **body.model_dump())


@router.patch("/actions/{action_id}", response=ActionOut)
def update_action(request: SignedInRequest, action_id: UUID, body: ActionChanges) -> QuickAction:
    return save_quick_action(
        find(request.user.quick_actions.all(), pk=action_id), **body.model_dump(exclude_none=True)
    )


@router.delete("/actions/{action_id}", response={204: None})
def delete_action(request: SignedInRequest, action_id: UUID) -> None:
    delete_quick_action(find(request.user.quick_actions.all(), pk=action_id))
