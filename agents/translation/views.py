"""The window in which a document is translated, or linked to its original."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.translation.links import is_behind, linked_translations, translation_of
from agents.turns.labels import TRANSLATION_LANGUAGES
from cocreate.documents.actions import documents_in, find_document
from cocreate.documents.models import Document
from cocreate.web.http import SignedInRequest


def translation_window(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    prose = documents_in(document.project).filter(kind=Document.Kind.MARKDOWN)
    links = linked_translations().filter(document__project=document.project_id)
    links = links.select_related("document", "original").defer("document__text", "original__text")
    context = {
        "document": document,
        "link": translation_of(document),
        "others": prose.exclude(pk=document.pk).only("name", "project"),
        "translations": [each for each in links if each.original_id == document.pk],
        "outdated": sum(is_behind(each.document, each.original) for each in links),
        "languages": TRANSLATION_LANGUAGES.values(),
    }
    return render(request, "translation/window.html", context)


urlpatterns = [path("documents/<uuid:document_id>/translation", translation_window)]
