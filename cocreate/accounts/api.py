from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Router, Schema
from ninja.pagination import paginate

from cocreate.accounts import tokens
from cocreate.accounts.models import ApiToken
from cocreate.web.http import SignedInRequest

router = Router(tags=["tokens"])


class TokenIn(Schema):
    name: str


class TokenOut(TokenIn):
    id: UUID
    created_at: datetime


class NewTokenOut(TokenOut):
    token: str


@router.get("/tokens", response=list[TokenOut])
@paginate
def list_tokens(request: SignedInRequest) -> QuerySet[ApiToken]:
    return request.user.tokens.all()


@router.post("/tokens", response={201: NewTokenOut})
def create_token(request: SignedInRequest, body: TokenIn) -> dict[str, Any]:
    """The token itself is in this answer only."""
    token, secret = tokens.create_own_token(user=request.user, name=body.name)
    return {"id": token.id, "name": token.name, "created_at": token.created_at, "token": secret}


@router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: SignedInRequest, token_id: UUID) -> None:
    tokens.revoke_token(user=request.user, token_id=token_id)
