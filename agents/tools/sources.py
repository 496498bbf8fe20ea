"""What the reading tools give of the project's sources. All of it is text from outside, their titles too."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.prompting.source_context import excerpts_of, source_list
from agents.research.catalogue import catalogue_of
from agents.research.models import Source
from agents.research.relevance import terms_of
from agents.research.sources import sources_in
from agents.tools.base import Result, page_size
from agents.turns.context import Turn
from cocreate.documents.citations.references import references_by_key
from cocreate.documents.models import Attachment

NUMBER = re.compile(r"(?:source )?\[?(\d{1,6})\]?", re.IGNORECASE)
MOST_FOUND = 5


def cited_as(turn: Turn, name: str) -> Source | Attachment | None:
    """By a number, a key, a title or an address."""
    name, sources = name.strip(" @\"'“”《》"), sources_in(turn.project)
    if found := NUMBER.fullmatch(name):
        return sources.filter(number=found[1]).first()
    key = name.strip("[]@")
    if reference := references_by_key(turn.project, [key]).get(key):
        return reference.source or reference.attachment
    return (sources.filter(title__iexact=name) | sources.filter(url=name)).first()


def matching(turn: Turn, query: str) -> list[int]:
    """The numbers of the sources that have the most of the query, if that is at least half of it."""
    terms, weights = terms_of(query), {}
    for number, title, text in sources_in(turn.project).values_list("number", "title", "text").iterator(10):
        folded = f"{title}\n{text}".casefold()
        weights[number] = sum(len(term) for term in terms if term in folded)
    enough = [number for number, weight in weights.items() if weight and 2 * weight >= sum(map(len, terms))]
    return sorted(enough, key=lambda number: (-weights[number], -number))[:MOST_FOUND]


def found_in_sources(turn: Turn, query: str, numbers: list[int]) -> Result:
    room = min(page_size(turn), 1200 * len(numbers))
    excerpts = excerpts_of(list(sources_in(turn.project).filter(number__in=numbers)), query, room)
    card = ngettext(
        "Found %(count)d source for “%(query)s”", "Found %(count)d sources for “%(query)s”", len(numbers)
    )
    return Result(
        excerpts.text,
        card % {"count": len(numbers), "query": query},
        more={"outside": True, "sources": excerpts.sources},
    )


def list_of_sources(turn: Turn, query: str) -> Result:
    """Also for a query that no source has, so that the model need not ask again what there is."""
    card = _("Read the list of sources")
    if not (catalogue := catalogue_of(turn.project.pk)):
        return Result("The project has no sources.", card)
    listed = source_list(catalogue, turn.request.typed, with_titles=True, budget=page_size(turn))
    if query.strip():
        listed = f"No source has these words, which may be in another language. These are all:\n{listed}"
    return Result(listed, card, more={"outside": True})
