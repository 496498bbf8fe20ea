from typing import Any
from uuid import UUID

from ninja import Field, Router, Schema

from agents.translation import links
from cocreate.db.rows import find
from cocreate.documents.actions import documents_in, find_document
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.models import Document
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["translations"])


class TranslationIn(Schema):
    original_id: UUID = Field(description="The document that this one translates.")
    language: str = Field(description="The translation's, such as French.")


class TranslationOut(Schema):
    original_id: UUID | None = Field(None, description="Null if the document is not linked to an original.")
    language: str = ""
    is_outdated: bool = Field(False, description="A batch of the kind `translation` offers what has changed.")


def _described(document: Document) -> dict[str, Any]:
    save_typing(document.project_id)
    if not (link := links.translation_of(document)):
        return {}
    return {**vars(link), "is_outdated": links.is_behind(link.document, link.original)}


@router.get("/documents/{document_id}/translation", response=TranslationOut)
def get_translation(request: SignedInRequest, document_id: UUID) -> dict[str, Any]:
    return _described(find_document(request.user, document_id))


@router.put("/documents/{document_id}/translation", response=TranslationOut)
def link_translation(request: SignedInRequest, document_id: UUID, body: TranslationIn) -> dict[str, Any]:
    """For a translation that exists. One that the agent saves as a new document is linked already."""
    document = find_document(request.user, document_id, role=EDITOR)
    original = find(documents_in(document.project), pk=body.original_id)
    links.link_translation(user=request.user, document=document, original=original, language=body.language)
    return _described(document)


@router.delete("/documents/{document_id}/translation", response={204: None})
def unlink_translation(request: SignedInRequest, document_id: UUID) -> None:
    links.unlink_translation(user=request.user, document=find_document(request.user, document_id))
