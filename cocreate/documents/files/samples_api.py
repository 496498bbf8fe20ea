"""Routes for a creator profile's samples, which come from documents and files."""

from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, File, Router, Schema, UploadedFile
from ninja.pagination import paginate

from cocreate.accounts.api import ProfileOut
from cocreate.accounts.models import CreatorProfile, WritingSample
from cocreate.accounts.profiles import add_sample, find_profile
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import find_document
from cocreate.documents.files.uploads import read_upload
from cocreate.documents.importing.actions import text_of
from cocreate.projects.voice import describe_voice
from cocreate.web.http import SignedInRequest

router = Router(tags=["creator profiles"])


class SampleIn(Schema):
    document_id: UUID


class SampleOut(Schema):
    id: UUID
    name: str
    text: str


class ImportedSampleOut(SampleOut):
    warnings: list[str] = Field(description="What the file held that the sample does not.")


@router.get("/profiles/{profile_id}/samples", response=list[SampleOut])
@paginate
def list_samples(request: SignedInRequest, profile_id: UUID) -> QuerySet[WritingSample]:
    return find_profile(request.user, profile_id).samples.all()


@router.post("/profiles/{profile_id}/samples", response={201: SampleOut})
def sample_document(request: SignedInRequest, profile_id: UUID, body: SampleIn) -> WritingSample:
    """Copies the document's text as it is now."""
    profile, document = find_profile(request.user, profile_id), find_document(request.user, body.document_id)
    return add_sample(profile, name=document.name, text=document.text)


@router.post("/profiles/{profile_id}/samples/import", response={201: ImportedSampleOut})
def sample_file(request: SignedInRequest, profile_id: UUID, file: File[UploadedFile]) -> ImportedSampleOut:
    """Any file that can be imported as a document."""
    profile, upload = find_profile(request.user, profile_id), read_upload(file)
    text, warnings = text_of(upload)
    sample = add_sample(profile, name=upload.name[-200:], text=text)
    return ImportedSampleOut(id=sample.pk, name=sample.name, text=sample.text, warnings=warnings)


@router.delete("/profiles/{profile_id}/samples/{sample_id}", response={204: None})
def remove_sample(request: SignedInRequest, profile_id: UUID, sample_id: UUID) -> None:
    find(find_profile(request.user, profile_id).samples.all(), pk=sample_id).delete()


@router.post("/profiles/{profile_id}/describe", response=ProfileOut)
async def describe(request: SignedInRequest, profile_id: UUID) -> CreatorProfile:
    """The model writes `description` anew from the samples. No other member changes."""
    return await describe_voice(await in_db(find_profile, request.user, profile_id))
