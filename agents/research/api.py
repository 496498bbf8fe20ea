from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from agents.research import engines, sources
from agents.research.addresses import urls_in
from agents.research.citation_report import cited_sentences, clear_checks
from agents.research.fetching import fetch_page
from agents.research.models import CitationCheck, Source
from cocreate.db.rows import find
from cocreate.db.threads import in_db
from cocreate.documents.actions import find_document
from cocreate.errors import Refusal
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import clean_line
from cocreate.web.http import SignedInRequest

router = Router(tags=["research"])


class LookUp(Schema):
    query: str = Field("", description="Words to search the web for, or an address to read.")


class SourceOut(Schema):
    id: UUID
    number: int
    title: str
    url: str
    text: str
    created_at: datetime


class CitedSentenceOut(Schema):
    sentence: str
    start: int = Field(description="In Unicode code points.")
    citation: str = Field(description="Such as [3] or [@doe2020], or a link's address.")
    title: str
    url: str
    verdict: CitationCheck.Verdict
    quotation: str = Field("", description="As the source has it, apart from its line breaks.")
    note: str = Field("", description="What the source does not bear out.")
    is_partial: bool = Field(False, description="A small model read only the likeliest parts of the source.")


@router.get("/documents/{document_id}/citation-checks", response=list[CitedSentenceOut])
@paginate
def list_citation_checks(request: SignedInRequest, document_id: UUID) -> list[CitedSentenceOut]:
    """Each citation in the text as it is now. A batch of the kind `citations` checks those that are unchecked."""
    return [
        CitedSentenceOut(
            sentence=each.claim.sentence,
            start=each.claim.start,
            citation=each.claim.target.label or each.claim.target.url,
            title=each.evidence.title,
            url=each.evidence.url,
            verdict=each.verdict,
            **each.findings,
        )
        for each in cited_sentences(find_document(request.user, document_id))
    ]


@router.delete("/documents/{document_id}/citation-checks", response={204: None})
def clear_citation_checks(request: SignedInRequest, document_id: UUID) -> None:
    """So that all can be checked again, as on a better model."""
    clear_checks(find_document(request.user, document_id, role=EDITOR))


@router.get("/projects/{project_id}/sources", response=list[SourceOut])
@paginate
def list_sources(request: SignedInRequest, project_id: UUID) -> QuerySet[Source]:
    return sources.sources_in(find_project(request.user, project_id))


@router.post("/projects/{project_id}/sources", response={201: list[SourceOut]})
async def look_up(request: SignedInRequest, project_id: UUID, body: LookUp) -> list[Source]:
    """Search or fetch without the agent, and keep what is found."""
    project = await in_db(find_project, request.user, project_id, role=EDITOR)
    query = clean_line(body.query, what=_("The search"), limit=2000)
    pages = [await fetch_page(urls[0])] if (urls := urls_in(query)) else await engines.search(query)
    if not pages:
        raise Refusal(_("The search for “%(query)s” found nothing.") % {"query": query})
    return await in_db(sources.keep_sources, project, pages, looked_up_as=urls[0] if urls else query)


@router.delete("/sources/{source_id}", response={204: None})
def remove_source(request: SignedInRequest, source_id: UUID) -> None:
    source = find(Source.objects.filter(project__in=projects_of(request.user), removed=False), pk=source_id)
    require_role(request.user, source.project_id, EDITOR)
    sources.remove_source(source)
