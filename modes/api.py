"""The routes for modes and custom actions."""

from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.web.http import SignedInRequest
from modes import actions
from modes.actions import delete_quick_action, save_quick_action
from modes.models import AgentMode, QuickAction

router = Router(tags=["modes"])


class ModeChanges(Schema):
    name: str | None = None
    display_name: str | None = None
    description: str | None = None
    system_prompt: str | None = None
    icon: str | None = None
    model: str | None = Field(None, description="One of `/models`. Empty means the studio's model.")
    sort_order: int | None = None


class ModeIn(ModeChanges):
    name: str | None = Field(None, description="By default, made from `display_name`.")


class PlaceIn(Schema):
    index: int = Field(ge=0, description="Its new place among your modes.")


class ModeOut(Schema):
    id: UUID
    name: str
    display_name: str
    description: str
    system_prompt: str
    icon: str
    model: str
    is_system: bool
    sort_order: int


@router.get("/modes", response=list[ModeOut])
@paginate
def list_modes(request: SignedInRequest) -> QuerySet[AgentMode]:
    return actions.modes_of(request.user)


@router.post("/modes", response={201: ModeOut})
def create_mode(request: SignedInRequest, body: ModeIn) -> AgentMode:
    return actions.create_mode(user=request.user, **body.model_dump(exclude_none=True))


@router.patch("/modes/{mode_id}", response=ModeOut)
def update_mode(request: SignedInRequest, mode_id: UUID, body: ModeChanges) -> AgentMode:
    mode = find(actions.modes_of(request.user), pk=mode_id)
    return actions.update_mode(user=request.user, mode=mode, **body.model_dump(exclude_none=True))


@router.post("/modes/{mode_id}/copy", response={201: ModeOut})
def copy_mode(request: SignedInRequest, mode_id: UUID) -> AgentMode:
    return actions.copy_mode(user=request.user, mode=find(actions.modes_of(request.user), pk=mode_id))


@router.post("/modes/{mode_id}/move", response=ModeOut)
def move_mode(request: SignedInRequest, mode_id: UUID, body: PlaceIn) -> AgentMode:
    mode = find(actions.modes_of(request.user), pk=mode_id)
    return actions.move_mode(user=request.user, mode=mode, index=body.index)


@router.delete("/modes/{mode_id}", response={204: None})
def delete_mode(request: SignedInRequest, mode_id: UUID) -> None:
    """The mode is archived, so its conversations stay."""
    actions.archive_mode(user=request.user, mode=find(actions.modes_of(request.user), pk=mode_id))


@router.post("/modes/{mode_id}/restore", response=ModeOut)
def restore_mode(request: SignedInRequest, mode_id: UUID) -> AgentMode:
    """Bring back one of your own that you deleted."""
    return actions.restore_mode(user=request.user, mode=find(request.user.modes.all(), pk=mode_id))


custom_actions_router = Router(tags=["custom actions"])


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


@custom_actions_router.get("/actions", response=list[ActionOut])
@paginate
def list_actions(request: SignedInRequest) -> QuerySet[QuickAction]:
    """To run one, send its id to the chat route as `customQuickActionId`."""
    return request.user.quick_actions.all()


@custom_actions_router.post("/actions", response={201: ActionOut})
def create_action(request: SignedInRequest, body: ActionIn) -> QuickAction:
    return save_quick_action(QuickAction(owner=request.user), **body.model_dump())


@custom_actions_router.patch("/actions/{action_id}", response=ActionOut)
def update_action(request: SignedInRequest, action_id: UUID, body: ActionChanges) -> QuickAction:
    return save_quick_action(
        find(request.user.quick_actions.all(), pk=action_id), **body.model_dump(exclude_none=True)
    )


@custom_actions_router.delete("/actions/{action_id}", response={204: None})
def delete_action(request: SignedInRequest, action_id: UUID) -> None:
    delete_quick_action(find(request.user.quick_actions.all(), pk=action_id))
