from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.documents.actions import find_document
from cocreate.documents.files.auth import MEMBER_AUTH
from cocreate.links import actions
from cocreate.links.models import Link
from cocreate.web.http import SignedInRequest, public_address

router = Router(tags=["links for guests"], auth=MEMBER_AUTH)


class LinkIn(Schema):
    role: Link.Role
    expires_at: datetime | None = Field(None, description="Without it, the link works until it is ended.")


class LinkOut(LinkIn):
    id: UUID
    url: str
    created_at: datetime
    made_by: str = Field(alias="maker.user.username")

    @staticmethod
    def resolve_url(link: Link, context: dict[str, Any]) -> str:
        return public_address(link.path, otherwise=context["request"].build_absolute_uri("/"))


@router.get("/documents/{document_id}/links", response=list[LinkOut])
@paginate
def list_links(request: SignedInRequest, document_id: UUID) -> QuerySet[Link]:
    return actions.links_of(request.user, find_document(request.user, document_id))


@router.post("/documents/{document_id}/links", response={201: LinkOut})
def make_link(request: SignedInRequest, document_id: UUID, body: LinkIn) -> Link:
    """Whoever has its `url` sees this one document without an account."""
    document = find_document(request.user, document_id)
    return actions.make_link(user=request.user, document=document, **body.model_dump())


@router.delete("/links/{link_id}", response={204: None})
def end_link(request: SignedInRequest, link_id: UUID) -> None:
    actions.end_link(user=request.user, link_id=link_id)
