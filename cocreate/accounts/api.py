"""The routes for a user's account, API tokens and creator profiles."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate
from pydantic import AwareDatetime, ConfigDict

from cocreate.accounts import passwords, tokens
from cocreate.accounts.models import ApiToken, CreatorProfile, User
from cocreate.accounts.profiles import find_profile, save_profile
from cocreate.web.http import SignedInRequest

tokens_router = Router(tags=["tokens"])


class TokenIn(Schema):
    # A limit whose name is misspelt must not give a token without it.
    model_config = ConfigDict(extra="forbid")

    name: str
    project_id: UUID | None = Field(None, description="The one project that it reaches.")
    read_only: bool = False
    expires_at: AwareDatetime | None = Field(None, description="With its offset from UTC.")


class TokenOut(Schema):
    id: UUID
    name: str
    project_id: UUID | None
    read_only: bool
    expires_at: datetime | None
    created_at: datetime


class NewTokenOut(TokenOut):
    token: str


@tokens_router.get("/tokens", response=list[TokenOut])
@paginate
def list_tokens(request: SignedInRequest) -> QuerySet[ApiToken]:
    return request.user.tokens.all()


@tokens_router.post("/tokens", response={201: NewTokenOut})
def create_token(request: SignedInRequest, body: TokenIn) -> dict[str, Any]:
    """The token itself is in this answer only. A limited token cannot make another."""
    token, secret = tokens.create_own_token(user=request.user, **body.model_dump())
    return {**vars(token), "token": secret}


@tokens_router.delete("/tokens/{token_id}", response={204: None})
def revoke_token(request: SignedInRequest, token_id: UUID) -> None:
    tokens.revoke_token(user=request.user, token_id=token_id)


router = Router(tags=["account"])


class CurrentPasswordIn(Schema):
    password: str = Field("", description="Your current one, if the account has one.")


class EmailIn(CurrentPasswordIn):
    email: str = Field(description="Where a link to reset the password goes. Empty for nowhere.")


class PasswordIn(CurrentPasswordIn):
    new_password: str


class AccountOut(Schema):
    id: UUID
    username: str
    email: str
    is_staff: bool


@router.get("/account", response=AccountOut)
def get_account(request: SignedInRequest) -> User:
    return request.user


@router.patch("/account", response=AccountOut)
def change_email(request: SignedInRequest, body: EmailIn) -> User:
    passwords.change_email(request, password=body.password, email=body.email)
    return request.user


@router.post("/account/password", response={204: None})
def change_password(request: SignedInRequest, body: PasswordIn) -> None:
    """Other browsers are signed out, and every token ends but the one that this request came with."""
    passwords.change_password(request, current=body.password, new=body.new_password)


profiles_router = Router(tags=["creator profiles"])


class ProfileChanges(Schema):
    name: str | None = None
    voice: str | None = None
    audience: str | None = None
    avoid: str | None = None
    sample: str | None = Field(None, description="A passage in the writer's own voice.")
    description: str | None = Field(None, description="The voice as the model found it in the samples.")


class ProfileIn(ProfileChanges):
    name: str


class ProfileOut(ProfileIn):
    id: UUID


@profiles_router.get("/profiles", response=list[ProfileOut])
@paginate
def list_profiles(request: SignedInRequest) -> QuerySet[CreatorProfile]:
    """A project uses the one that its `creator_profile_id` names."""
    return request.user.creator_profiles.all()


@profiles_router.post("/profiles", response={201: ProfileOut})
def create_profile(request: SignedInRequest, body: ProfileIn) -> CreatorProfile:
    return save_profile(CreatorProfile(user=request.user), **body.model_dump())


@profiles_router.patch("/profiles/{profile_id}", response=ProfileOut)
def update_profile(request: SignedInRequest, profile_id: UUID, body: ProfileChanges) -> CreatorProfile:
    return save_profile(find_profile(request.user, profile_id), **body.model_dump())


@profiles_router.delete("/profiles/{profile_id}", response={204: None})
def delete_profile(request: SignedInRequest, profile_id: UUID) -> None:
    find_profile(request.user, profile_id).delete()
