"""Which document translates which, and how far it has kept up."""

from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from agents.translation.models import Translation
from cocreate.accounts.models import User
from cocreate.db.transactions import restartable
from cocreate.documents.editing.saving import announce_document, save_typing_in
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import plan_document
from cocreate.errors import Refusal
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import clean_line


def linked_translations() -> QuerySet[Translation]:
    """A document that no longer builds on its original does not follow it."""
    return Translation.objects.filter(
        document__builds_on=F("original"), document__binned=False, original__binned=False
    )


def translation_of(document: Document) -> Translation | None:
    return linked_translations().filter(document=document).select_related("original").first()


def is_behind(document: Document, original: Document) -> bool:
    return bool(document.basis.get("digests", {}).get(str(original.pk), original.digest) != original.digest)


@restartable
def link_translation(*, user: User, document: Document, original: Document, language: str) -> Translation:
    """It counts as up to date now, unless it was written from an earlier text of the original."""
    require_role(user, document.project_id, EDITOR)
    language = clean_line(language, what=_("The language"), limit=60)
    if original == document:
        raise Refusal(_("A document cannot be a translation of itself."))
    if document.is_code or original.is_code:
        raise Refusal(_("Only prose can be linked as a translation."))
    save_typing_in(original.pk)
    former = Translation.objects.filter(document=document).values("original")
    plan_document(
        document=document, builds_on=[*document.builds_on.exclude(pk__in=former).only("pk"), original]
    )
    fields = {"original": original, "language": language}
    return Translation.objects.update_or_create(document=document, defaults=fields)[0]


@restartable
def unlink_translation(*, user: User, document: Document) -> None:
    require_role(user, document.project_id, EDITOR)
    for link in Translation.objects.filter(document=document):
        document.builds_on.remove(link.original)
        link.delete()
        announce_document(document)
