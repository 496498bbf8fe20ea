"""What a project has to cite, as a prompt is told of it.

A title is text from outside, like the page itself. So the list that goes with every message has no titles until the
conversation holds such text anyway, and one saved source does not make the agent ask before each change.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models.functions import Left

from agents.research.models import Source
from agents.research.relevance import terms_of
from cocreate.db.revisions import Watch, cached
from cocreate.documents.citations.works import summary_of
from cocreate.documents.models import Attachment, Reference
from cocreate.documents.search import named_in

# The second counter is for `catalogue_of`, which typing must not make read the long rows of the sources again.
WATCHED = [
    Watch(table, counter, ["project"]) for table in (Source, Reference) for counter in ("project", "memory")
]
WATCHED.append(Watch(Attachment, "memory", ["project"], only=["name"]))
MOST = 500
# In characters.
OPENING, LONGEST_KEY, LONGEST_SITE = 300, 40, 24
NAMED_BY_NUMBER = re.compile(r"[@＠]\[(\d{1,6})\]")


@dataclass(frozen=True)
class Citable:
    """A source, an attachment or a work of the library. Its `name` and its `opening` are text from outside."""

    name: str
    key: str = ""
    # A source has these.
    number: int | None = None
    site: str = ""
    looked_up_as: str = ""
    opening: str = ""
    attachment: str = ""


def catalogue_of(project_id: UUID) -> Sequence[Citable]:
    """The newest sources, then the rest of the library."""
    return cached("memory", [project_id], lambda: _load(project_id))


def _load(project_id: UUID) -> list[Citable]:
    references = Reference.objects.filter(project=project_id)
    keys = dict(references.exclude(source=None).values_list("source", "key"))
    sources = Source.objects.filter(project=project_id, removed=False).reverse()
    rows = sources.values_list("pk", "title", "number", "url", "looked_up_as", Left("text", OPENING))
    others = (
        references.filter(source=None).order_by("-created_at").values_list("key", "work", "attachment__name")
    )
    return [
        *(
            Citable(title, keys.get(pk, ""), number, _site(url), asked, opening)
            for pk, title, number, url, asked, opening in rows[:MOST]
        ),
        *(Citable(summary_of(work)[:300], key, attachment=name or "") for key, work, name in others[:MOST]),
    ]


def _site(url: str) -> str:
    """Whoever owns a domain can put a sentence in front of it."""
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return host if len(host) <= LONGEST_SITE else ".".join(host.split(".")[-2:])[-LONGEST_SITE:]


def numbers_named(text: str, catalogue: Sequence[Citable]) -> list[int]:
    """Of the sources that stand after an @, by their number in brackets, their title or their key."""
    if not (catalogue and ("@" in text or "＠" in text)):
        return []
    sources = [each for each in catalogue if each.number]
    sources += [Citable(each.key, number=each.number) for each in sources]
    named = named_in(text, [each for each in sources if each.name], prefix="@")
    numbers = [*map(int, NAMED_BY_NUMBER.findall(text)), *(each.number or 0 for each in named)]
    return list(dict.fromkeys(numbers))


def numbers_about(text: str, catalogue: Sequence[Citable]) -> list[int]:
    """Of the sources whose title or opening shares long words with the text, the best first."""
    # Short words are mostly those that any text has. A pair of Chinese characters is worth a long one.
    terms = {term for term in terms_of(text) if len(term) >= 5 or (len(term) == 2 and term >= "\u0e00")}
    scores = {
        each.number: 3 * len(terms & terms_of(f"{each.name} {each.looked_up_as}"))
        + len(terms & terms_of(each.opening))
        for each in catalogue
        if each.number and terms
    }
    return sorted(
        (number for number, score in scores.items() if score >= 3), key=lambda number: -scores[number]
    )


def listed(catalogue: Sequence[Citable], message: str, *, with_titles: bool) -> list[str]:
    """A line for each. Those whose titles have most of the message's words come first."""
    terms = {term for term in terms_of(message[:2000]) if len(term) > 2 or not term.isascii()}
    shared = {each: sorted(terms & terms_of(each.name)) for each in catalogue}
    ranked = sorted(catalogue, key=lambda each: -sum(map(len, shared[each])))
    return [_line(each, shared[each], with_titles) for each in ranked]


def _line(each: Citable, shared: Sequence[str], with_titles: bool) -> str:
    marks = [
        f"[{each.number}]" if each.number else "",
        f"[@{each.key}]" if 0 < len(each.key) <= LONGEST_KEY else "",
    ]
    notes = [each.site or (f'the attachment "{each.attachment}"' if each.attachment else "no text to read")]
    if with_titles:
        notes.append(f'"{each.name[:150]}"')
    else:
        notes += [f'looked up as "{each.looked_up_as[:120]}"'] if each.looked_up_as else []
        # These are the writer's own words, in an order that the title does not choose.
        notes += [f"its title has the words: {', '.join(shared[:8])}"] if shared else []
    return f"- {' '.join(filter(None, marks))} {'; '.join(notes)}"
