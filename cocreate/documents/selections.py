"""Checking a range that a client has selected."""

from django.utils.translation import gettext as _

from cocreate.documents.models import Document
from cocreate.errors import Conflict, Refusal


def require_within(start: int, end: int, *, length: int) -> None:
    if not 0 <= start <= end <= length:
        raise Refusal(
            _("The selection is not within the document's %(length)d characters.") % {"length": length}
        )


def selected_text(document: Document, start: int, end: int, *, revision: int | None) -> str:
    if revision not in (None, document.revision):
        raise Conflict(_("The document has changed since this was selected. Select it again."))
    require_within(start, end, length=len(document.text))
    return document.text[start:end]
