from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.accounts.models import CreatorProfile
from cocreate.accounts.profiles import save_profile
from cocreate.db import find
from cocreate.web import SignedInRequest

router = Router(tags=["creator profiles"])


class ProfileChanges(Schema):
    name: str | None = None
    voice: str | None = None
    audience: str | None = None
    avoid: str | None = None
    sample: str | None = Field(None, description="A passage in the writer's own voice.")


class ProfileIn(ProfileChanges):
    name: str


class ProfileOut(ProfileIn):
    id: UUID


@router.get("/profiles", response=list[ProfileOut])
@paginate
def list_profiles(request: SignedInRequest) -> QuerySet[CreatorProfile]:
    """A project uses the one that its `creator_profile_id` names."""
    return request.user.creator_profiles.all()


@router.post("/profiles", response={201: ProfileOut})
def create_profile(request: SignedInRequest, body: ProfileIn) -> CreatorProfile:
    return save_profile(CreatorProfile(user=request.user), **body.model_dump())


@router.patch("/profiles/{profile_id}", response=ProfileOut)
def update_profile(request: SignedInRequest, profile_id: UUID, body: ProfileChanges) -> CreatorProfile:
    return save_profile(find(request.user.creator_profiles.all(), pk=profile_id), **body.model_dump())


@router.delete("/profiles/{profile_id}", response={204: None})
def delete_profile(request: SignedInRequest, profile_id: UUID) -> None:
    find(request.user.creator_profiles.all(), pk=profile_id).delete()
