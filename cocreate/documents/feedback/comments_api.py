from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.documents.actions import find_document
from cocreate.documents.feedback import comments, mentions
from cocreate.documents.feedback.comments import find_comment
from cocreate.documents.models import Comment, Notification
from cocreate.web.http import SignedInRequest

router = Router(tags=["comments"])


class ReplyIn(Schema):
    text: str = Field(description="`@username` notifies that member, and `@critic` asks that mode.")


class CommentIn(ReplyIn):
    start: int = Field(description="Of the passage, in Unicode code points.")
    end: int
    revision: int | None = Field(None, description="If the document has moved on from it, the answer is 409.")


class ThreadChanges(Schema):
    resolved: bool


class CommentOut(Schema):
    id: UUID
    author: str | None = Field(description="Null for the agent's, and once the account is deleted.")
    text: str
    created_at: datetime
    mode: str | None = Field(None, alias="mode.name", description="Of an answer by the agent.")
    status: Comment.Status | None = Field(description="Of an answer by the agent.")
    note: str = Field(description="How far the answer has got, or why it failed.")
    suggestion_id: UUID | None = Field(description="The suggestion that the agent left with its answer.")

    @staticmethod
    def resolve_status(comment: Comment) -> str | None:
        return comment.status or None


class ThreadOut(CommentOut):
    quote: str = Field(description="The passage as it read when the comment was made.")
    start: int
    end: int = Field(description="Where it is now. Both are 0 if it was deleted.")
    resolved: bool
    replies: list[CommentOut]


class NotificationOut(Schema):
    id: UUID
    read: bool
    project_id: UUID = Field(alias="subject.document.project_id")
    document_id: UUID = Field(alias="subject.document_id")
    comment: CommentOut | None
    suggestion_id: UUID | None = Field(description="Of a guest's suggestion, which has no `comment`.")


@router.get("/documents/{document_id}/comments", response=list[ThreadOut])
@paginate
def list_comments(request: SignedInRequest, document_id: UUID, resolved: bool = False) -> QuerySet[Comment]:
    return comments.threads_on(find_document(request.user, document_id), resolved=resolved)


@router.post("/documents/{document_id}/comments", response={201: ThreadOut})
def add_comment(request: SignedInRequest, document_id: UUID, body: CommentIn) -> Comment:
    document = find_document(request.user, document_id)
    site = request.build_absolute_uri("/")
    return comments.add_comment(user=request.user, document=document, site=site, **body.model_dump())


@router.post("/comments/{comment_id}/replies", response={201: CommentOut})
def reply(request: SignedInRequest, comment_id: UUID, body: ReplyIn) -> Comment:
    comment, site = find_comment(request.user, comment_id), request.build_absolute_uri("/")
    return comments.reply(user=request.user, comment=comment, text=body.text, site=site)


@router.post("/comments/{comment_id}/retry", response=CommentOut)
def retry_answer(request: SignedInRequest, comment_id: UUID) -> Comment:
    """Have the agent try a failed answer again."""
    return comments.retry_answer(user=request.user, comment=find_comment(request.user, comment_id))


@router.patch("/comments/{comment_id}", response=ThreadOut)
def resolve_thread(request: SignedInRequest, comment_id: UUID, body: ThreadChanges) -> Comment:
    return comments.set_resolved(comment=find_comment(request.user, comment_id), resolved=body.resolved)


@router.delete("/comments/{comment_id}", response={204: None})
def delete_comment(request: SignedInRequest, comment_id: UUID) -> None:
    """Your own or, as an owner, any."""
    comments.delete_comment(user=request.user, comment=find_comment(request.user, comment_id))


@router.get("/notifications", response=list[NotificationOut])
@paginate
def list_notifications(request: SignedInRequest) -> QuerySet[Notification]:
    """The comments that name you, and what guests left through your links. Newest first."""
    return mentions.inbox_of(request.user)


@router.post("/notifications/read", response={204: None})
def mark_all_read(request: SignedInRequest) -> None:
    mentions.mark_read(user=request.user)


@router.post("/notifications/{notification_id}/read", response={204: None})
def mark_read(request: SignedInRequest, notification_id: UUID) -> None:
    mentions.mark_read(user=request.user, only=find(mentions.inbox_of(request.user), pk=notification_id))
