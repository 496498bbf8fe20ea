from base64 import b64encode
from uuid import UUID

from ninja import Field, Router, Schema
from pydantic import Base64Bytes

from cocreate.documents.actions import find_document
from cocreate.documents.editing.saving import announce_typing
from cocreate.documents.live.editing import state_of, store_update
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["live editing"])


class StateOut(Schema):
    epoch: UUID = Field(description="Updates of one epoch do not fit the state of another.")
    revision: int
    state: str = Field(description="A Yjs update in base64. The document is its `Y.Text` named `text`.")


class UpdateIn(Schema):
    epoch: UUID
    update: Base64Bytes = Field(description="A Yjs update in base64, of at most 1 MB.")
    member_id: UUID | None = Field(
        None, description="Your membership when the text was typed. If that has ended, the answer is 403."
    )


class ReceiptOut(Schema):
    revision: int
    is_new: bool = Field(description="False if the server had all of the update already.")


@router.get("/documents/{document_id}/live", response=StateOut)
def get_state(request: SignedInRequest, document_id: UUID) -> StateOut:
    epoch, revision, data = state_of(find_document(request.user, document_id))
    return StateOut(epoch=epoch, revision=revision, state=b64encode(data).decode())


@router.post("/documents/{document_id}/live", response=ReceiptOut)
def add_update(request: SignedInRequest, document_id: UUID, body: UpdateIn) -> ReceiptOut:
    """The answer is 409 if the epoch has ended. Save the text with `base_text` then."""
    find_document(request.user, document_id, role=EDITOR)
    receipt = store_update(
        user=request.user,
        document_id=document_id,
        member_id=body.member_id,
        epoch=body.epoch,
        data=body.update,
    )
    announce_typing(document_id)
    return ReceiptOut(**receipt._asdict())
