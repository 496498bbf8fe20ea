"""The pages that a project's answers and documents cite. Each keeps its number for good."""

import re
from collections.abc import Sequence
from typing import TypedDict
from urllib.parse import quote

from django.db import transaction
from django.db.models import QuerySet

from agents.research.models import Source
from agents.research.pages import Page
from cocreate.db import next_number
from cocreate.documents.files.escaping import escape
from cocreate.projects.actions import announce_project, lock_project
from cocreate.projects.models import Project
from cocreate.text import is_chinese

CITED = re.compile(r"[\[【](\d{1,6}(?:\s*[,，]\s*\d{1,6})*)[\]】]")


class Citation(TypedDict):
    number: int
    title: str
    url: str


def sources_in(project: Project) -> QuerySet[Source]:
    return project.sources.filter(removed=False)


@transaction.atomic
def keep_sources(project: Project, pages: Sequence[Page]) -> list[Source]:
    lock_project(project.pk)
    kept = []
    for page in {page.url: page for page in pages}.values():
        source = project.sources.filter(url=page.url).first()
        source = source or Source(
            project=project, url=page.url, number=next_number(project.sources.all(), "number")
        )
        source.title, source.text, source.removed = page.title, page.text, False
        source.author, source.published = page.author, page.published
        source.save()
        kept.append(source)
    announce_project(project.pk)
    return kept


def remove_source(source: Source) -> None:
    source.removed, source.text = True, ""
    source.save(update_fields=["removed", "text"])
    announce_project(source.project_id)


def citation(source: Source) -> Citation:
    return {"number": source.number, "title": source.title, "url": source.url}


def cited_in(text: str, known: Sequence[Citation]) -> list[Citation]:
    """A number that no source has is ignored."""
    numbers = {int(number) for found in CITED.findall(text) for number in re.findall(r"\d+", found)}
    return sorted(
        {each["number"]: each for each in known if each["number"] in numbers}.values(),
        key=lambda each: each["number"],
    )


def links_for(text: str, citations: Sequence[Citation]) -> str:
    """The list to add to a document, without the links that it has."""
    lines = [
        f"- \\[{each['number']}\\] [{escape(each['title'])}](<{_encoded(each['url'])}>)"
        for each in citations
        if _encoded(each["url"]) not in text
    ]
    heading = "## 来源" if is_chinese(text) else "## Sources"
    return "\n".join([heading, "", *lines, ""]) if lines else ""


def _encoded(url: str) -> str:
    return re.sub(r"[\s<>\\]", lambda found: quote(found[0]), url)
