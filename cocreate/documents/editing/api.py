from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.documents.actions import find_document
from cocreate.documents.api import DocumentOut, PageOut, SegmentOut
from cocreate.documents.editing import history
from cocreate.documents.editing.history import find_version
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Document, Version
from cocreate.projects.roles import EDITOR
from cocreate.text.diff import Segment, segments
from cocreate.web.http import SignedInRequest, caller

router = Router(tags=["versions"])


class VersionChanges(Schema):
    name: str


class VersionOut(VersionChanges):
    id: UUID
    number: int
    text: str | None = Field(description="Null only in a list that was asked for without texts.")
    author: str
    mode: str | None = Field(None, alias="mode.name")
    reason: str = Field(description="Empty if the agent wrote it for another member.")
    created_at: datetime
    username: str | None = Field(None, alias="user.username", description="Who wrote it, or had it written.")
    usernames: list[str] = Field(description="That member, and everyone else who typed in it.")

    @staticmethod
    def resolve_usernames(version: Version) -> list[str]:
        first = [version.user.username] if version.user else []
        return first + sorted(user.username for user in version.co_authors.all())

    @staticmethod
    def resolve_text(version: Version) -> str | None:
        return None if "text" in version.get_deferred_fields() else version.text

    @staticmethod
    def resolve_reason(version: Version, context: dict[str, Any]) -> str:
        return version.reason_for(caller(context))


class DiffOut(Schema):
    segments: list[SegmentOut]


@router.get("/documents/{document_id}/versions", response=list[VersionOut])
@paginate
def list_versions(request: SignedInRequest, document_id: UUID, with_text: bool = True) -> QuerySet[Version]:
    """Newest first. Each holds the whole text, so for a long document ask with `with_text=false`."""
    versions = find_document(request.user, document_id).versions.select_related("user", "mode")
    versions = versions.prefetch_related("co_authors")
    return versions if with_text else versions.defer("text")


@router.get("/versions/{version_id}", response=VersionOut)
def get_version(request: SignedInRequest, version_id: UUID) -> Version:
    return find_version(request.user, version_id)


@router.patch("/versions/{version_id}", response=VersionOut)
def name_version(request: SignedInRequest, version_id: UUID, body: VersionChanges) -> Version:
    return history.name_version(version=find_version(request.user, version_id, role=EDITOR), name=body.name)


@router.get("/versions/{version_id}/diff", response=DiffOut)
def diff_version(
    request: SignedInRequest, version_id: UUID, against: UUID | None = None
) -> dict[str, list[Segment]]:
    """From the version `against`, by default the one before, to this one."""
    version = find_version(request.user, version_id)
    old = find_version(request.user, against).text if against else history.text_before(version)
    return {"segments": segments(old, version.text)}


@router.post("/versions/{version_id}/restore", response=DocumentOut)
def restore_version(request: SignedInRequest, version_id: UUID) -> Document:
    """Restoring adds a version; none is removed."""
    return history.restore_version(
        version=find_version(request.user, version_id, role=EDITOR), author=Author(request.user)
    )


@router.post("/versions/{version_id}/undo", response=PageOut)
def undo_version(request: SignedInRequest, version_id: UUID) -> Document:
    """Take back what this version changed, and keep later edits. What collides with one goes on offer as a draft.

    The version of a split or a join takes all of that back.
    """
    return history.undo_version(
        version=find_version(request.user, version_id, role=EDITOR), author=Author(request.user)
    )
