"""The pages that a project's answers and documents cite. Each keeps its number for good."""

import re
from collections.abc import Sequence
from typing import TypedDict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.research.models import Source
from agents.research.pages import Page
from cocreate.db.rows import next_number
from cocreate.documents.citations.references import keep_source_reference, release_references
from cocreate.documents.citations.works import web_page
from cocreate.projects.actions import announce_project, lock_project
from cocreate.projects.models import Project

# Such as [1], [1, 3] or [2-4], but not a link whose text is a number.
CITED = re.compile(r"[\[【［](\d{1,6}(?:\s*[-–,，、;]\s*\d{1,6})*)\\?[\]】］](?!\()")
CODE = re.compile(r"^```.*?(?:^```|\Z)|`[^`\n]+`", re.DOTALL | re.MULTILINE)
LONGEST_RANGE = 20


class Citation(TypedDict):
    number: int
    title: str
    url: str


def sources_in(project: Project) -> QuerySet[Source]:
    return project.sources.filter(removed=False)


@transaction.atomic
def keep_sources(project: Project, pages: Sequence[Page], *, looked_up_as: str = "") -> list[Source]:
    lock_project(project.pk)
    kept = []
    for page in {page.url: page for page in pages}.values():
        source = project.sources.filter(url=page.url).first()
        source = source or Source(
            project=project, url=page.url, number=next_number(project.sources.all(), "number")
        )
        source.title, source.text, source.removed = page.title, page.text, False
        source.author, source.published = page.author, page.published
        source.looked_up_as = looked_up_as or source.looked_up_as
        source.save()
        today = timezone.localdate().isoformat()
        work = web_page(
            title=page.title, url=page.url, author=page.author, published=page.published, accessed=today
        )
        keep_source_reference(project=project, source_id=source.pk, work=work)
        kept.append(source)
    announce_project(project.pk)
    return kept


@transaction.atomic
def remove_source(source: Source) -> None:
    release_references(source.references.all())
    source.citation_checks.all().delete()
    source.removed, source.text, source.looked_up_as = True, "", ""
    source.save(update_fields=["removed", "text", "looked_up_as"])
    announce_project(source.project_id)


def citation(source: Source) -> Citation:
    return {"number": source.number, "title": source.title, "url": source.url}


def numbers_cited(text: str) -> set[int]:
    numbers: set[int] = set()
    for found in CITED.finditer(CODE.sub("", text)):
        for first, last in re.findall(r"(\d+)(?:\s*[-–]\s*(\d+))?", found[1]):
            numbers.update(range(int(first), min(int(last or first), int(first) + LONGEST_RANGE) + 1))
    return numbers


def cited_in(text: str, known: Sequence[Citation]) -> list[Citation]:
    """A number that no source has is ignored."""
    numbers = numbers_cited(text) if known else set()
    return sorted(
        {each["number"]: each for each in known if each["number"] in numbers}.values(),
        key=lambda each: each["number"],
    )
