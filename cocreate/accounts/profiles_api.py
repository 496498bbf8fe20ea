from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.accounts.models import CreatorProfile
from cocreate.accounts.profiles import find_profile, save_profile
from cocreate.web.http import SignedInRequest

router = Router(tags=["creator profiles"])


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
    return save_profile(find_profile(request.user, profile_id), **body.model_dump())


@router.delete("/profiles/{profile_id}", response={204: None})
def delete_profile(request: SignedInRequest, profile_id: UUID) -> None:
    find_profile(request.user, profile_id).delete()
