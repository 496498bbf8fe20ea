"""Each citation of a document, with the text that it points to and what the last check found there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote, urldefrag
from uuid import UUID

from rapidfuzz import fuzz, utils

from agents.research.claims import Claim, Target, claims_in
from agents.research.models import CitationCheck, Source
from agents.research.sources import sources_in
from cocreate.documents.citations.references import references_by_key
from cocreate.documents.citations.works import title_of
from cocreate.documents.models import Attachment, Document, digest_of
from cocreate.projects.actions import announce_project

Verdict = CitationCheck.Verdict
# A larger number in brackets that no source has is more likely a year.
LARGEST_NUMBER = 999


@dataclass(frozen=True)
class Evidence:
    title: str = ""
    url: str = ""
    # None if the project does not have its text.
    holder: Source | Attachment | None = None
    digest: str = ""

    @property
    def text(self) -> str:
        return self.holder.text if self.holder else ""


@dataclass(frozen=True)
class CitedSentence:
    claim: Claim
    evidence: Evidence
    # Of the sentence and the cited text, so that a check lapses when either changes.
    digest: str
    check: CitationCheck | None

    @property
    def verdict(self) -> Verdict:
        if not self.evidence.holder:
            return Verdict.UNAVAILABLE
        return Verdict(self.check.verdict) if self.check and not self.check.unread else Verdict.UNCHECKED

    @property
    def findings(self) -> dict[str, Any]:
        if not self.check or self.check.unread:
            return {}
        is_partial = self.check.is_partial and not self.check.quotation
        return {"quotation": self.check.quotation, "note": self.check.note, "is_partial": is_partial}


def cited_sentences(document: Document) -> list[CitedSentence]:
    claims = [] if document.is_code else claims_in(document.text)
    if not claims:
        return []
    evidence_for = cache(_resolver(document, claims))
    checks = {each.digest: each for each in document.citation_checks.all()}
    found: dict[tuple[int, str], CitedSentence] = {}
    for claim in claims:
        evidence = evidence_for(claim.target)
        if evidence.title or claim.target.entry or (claim.target.number or 0) <= LARGEST_NUMBER:
            digest = digest_of(f"{evidence.digest or claim.target} {' '.join(claim.sentence.split())}")
            found.setdefault(
                (claim.start, digest), CitedSentence(claim, evidence, digest, checks.get(digest))
            )
    return list(found.values())


def clear_checks(document: Document) -> None:
    document.citation_checks.all().delete()
    announce_project(document.project_id)


def _address(url: str) -> str:
    return unquote(urldefrag(url).url).partition("://")[2].removeprefix("www.").rstrip("/")


def _resolver(document: Document, claims: list[Claim]) -> Callable[[Target], Evidence]:
    references = references_by_key(document.project, {each.target.key for each in claims})
    listed = list(sources_in(document.project).values_list("pk", "number", "title", "url", "looked_up_as"))
    by_number = {number: (pk, title) for pk, number, title, _url, _asked in listed}
    # The address that was asked for may have led to another.
    by_address = {_address(asked): pk for pk, *_others, asked in listed}
    by_address |= {_address(url): pk for pk, _number, _title, url, _asked in listed}
    by_address.pop("", None)

    def held(holder: Source | Attachment | None, title: str = "", url: str = "") -> Evidence:
        if not (holder and holder.text.strip()):
            return Evidence(title, url)
        url = holder.url if isinstance(holder, Source) else url
        return Evidence(title or str(holder), url, holder, digest_of(f"{holder.pk} {holder.text}"))

    @cache
    def source(pk: UUID | None) -> Source | None:
        return Source.objects.filter(pk=pk).first() if pk else None

    def resolve(target: Target) -> Evidence:
        if target.key:
            if not (reference := references.get(target.key)):
                return Evidence()
            url = reference.work.get("URL", "")
            holder = reference.attachment or reference.source or source(by_address.get(_address(url)))
            return held(holder, title_of(reference.work), url)
        if target.url:
            return held(source(by_address.get(_address(target.url))), url=target.url)
        pk, title = by_number.get(target.number or 0, (None, ""))
        # A text can have references of its own, under the same numbers.
        if target.entry and fuzz.partial_ratio(title, target.entry, processor=utils.default_process) < 85:
            return Evidence(target.entry)
        return held(source(pk))

    return resolve
