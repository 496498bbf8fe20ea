from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.documents.actions import find_document
from cocreate.documents.feedback import comments
from cocreate.documents.feedback.comments import find_comment
from cocreate.documents.models import Comment
from cocreate.web.http import SignedInRequest

router = Router(tags=["comments"])


class ReplyIn(Schema):
    text: str


class CommentIn(ReplyIn):
    start: int = Field(description="Of the passage, in Unicode code points.")
    end: int
    revision: int | None = Field(None, description="If the document has moved on from it, the answer is 409.")


class ThreadChanges(Schema):
    resolved: bool


class CommentOut(Schema):
    id: UUID
    author: str | None = Field(None, alias="user.username", description="Null once the account is deleted.")
    text: str
    created_at: datetime


class ThreadOut(CommentOut):
    quote: str = Field(description="The passage as it read when the comment was made.")
    start: int
    end: int = Field(description="Where it is now. Both are 0 if it was deleted.")
    resolved: bool
    replies: list[CommentOut]


@router.get("/documents/{document_id}/comments", response=list[ThreadOut])
@paginate
def list_comments(request: SignedInRequest, document_id: UUID, resolved: bool = False) -> QuerySet[Comment]:
    return comments.threads_on(find_document(request.user, document_id), resolved=resolved)


@router.post("/documents/{document_id}/comments", response={201: ThreadOut})
def add_comment(request: SignedInRequest, document_id: UUID, body: CommentIn) -> Comment:
    document = find_document(request.user, document_id)
    return comments.add_comment(user=request.user, document=document, **body.model_dump())


@router.post("/comments/{comment_id}/replies", response={201: CommentOut})
def reply(request: SignedInRequest, comment_id: UUID, body: ReplyIn) -> Comment:
    return comments.reply(user=request.user, comment=find_comment(request.user, comment_id), text=body.text)


@router.patch("/comments/{comment_id}", response=ThreadOut)
def resolve_thread(request: SignedInRequest, comment_id: UUID, body: ThreadChanges) -> Comment:
    return comments.set_resolved(comment=find_comment(request.user, comment_id), resolved=body.resolved)


@router.delete("/comments/{comment_id}", response={204: None})
def delete_comment(request: SignedInRequest, comment_id: UUID) -> None:
    """Your own or, as an owner, any."""
    comments.delete_comment(user=request.user, comment=find_comment(request.user, comment_id))
