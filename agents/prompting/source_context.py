"""The part of a prompt that tells of the project's sources: which there are, and passages from some of them."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.prompting.tags import tagged
from agents.research.catalogue import Citable, listed
from agents.research.models import Source
from agents.research.relevance import excerpt_for
from agents.research.sources import Citation, citation
from cocreate.llm.tokens import batches, estimate, head
from cocreate.text.prompts import prompt

# In tokens, however large the window.
LONGEST_LIST = 2000


def source_list(catalogue: Sequence[Citable], message: str, *, with_titles: bool, budget: int) -> str:
    lines = listed(catalogue, message, with_titles=with_titles)
    shown = batches(lines, budget)[0]
    more = [f"- and {len(lines) - len(shown)} more"] if len(shown) < len(lines) else []
    text = "\n".join([*shown, *more])
    return tagged("source", text, note="titles only") if with_titles else text


def sources_note(
    catalogue: Sequence[Citable], message: str, *, exposed: bool, tools: bool, budget: int
) -> str:
    """For the context of every call. Unless the conversation is `exposed` already, it holds no text from outside."""
    rule = prompt(__file__, "sources" if tools else "sources.no_tools")
    room = min(budget, LONGEST_LIST) - estimate(rule)
    return f"{rule}\n{source_list(catalogue, message, with_titles=exposed, budget=room)}"


class Excerpts(NamedTuple):
    """Text from outside. Whoever shows it to the model must mark the conversation."""

    text: str = ""
    sources: Sequence[Citation] = ()


def source_tag(source: Source, text: str, **attributes: object) -> str:
    key = source.references.values_list("key", flat=True).first()
    return tagged("source", text, number=source.number, key=key, title=source.title[:100], **attributes)


def citing_rule(source: Source) -> str:
    return prompt(__file__, "source_excerpts", number=source.number)


def excerpts_of(sources: Sequence[Source], query: str, budget: int) -> Excerpts:
    """Each gets an equal share of what the shorter ones have left."""
    if not sources:
        return Excerpts()
    rule = citing_rule(sources[0])
    budget -= estimate(rule)
    shown = {}
    for done, source in enumerate(sorted(sources, key=lambda each: len(each.text))):
        share = budget // (len(sources) - done) - estimate(source.title[:100]) - 30
        text = excerpt_for(head(query, 500), source.text, share)
        shown[source] = source_tag(source, text, note="" if text == source.text else "excerpt")
        budget -= estimate(shown[source])
    return Excerpts("\n".join([*map(shown.__getitem__, sources), rule]), list(map(citation, sources)))
