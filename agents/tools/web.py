from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.prompting.tags import tagged
from agents.research.addresses import urls_in
from agents.research.fetching import fetch_page
from agents.research.pages import Page
from agents.research.sources import citation, keep_sources
from agents.research.web_search import SearchContext, pages_of, web_search
from agents.tools.base import Result, SlowTool, page_size
from agents.tools.reading import page_of
from agents.turns.context import Turn
from cocreate.conversations.runs import typed_in
from cocreate.db.threads import in_db
from cocreate.llm.request import Progress
from cocreate.llm.tokens import head
from cocreate.text.prompts import prompt


async def search_result(turn: Turn, query: str, pages: Sequence[Page], problem: str = "") -> Result:
    if problem or not pages:
        card = problem or _("The search for “%(query)s” found nothing.") % {"query": query}
        return Result(prompt(__file__, "no_sources", cause=card), card, status="error")
    sources = await turn.write(lambda: keep_sources(turn.project, pages))
    share = page_size(turn) // len(sources)
    shown = [
        tagged("source", head(each.text, share - 50), number=each.number, title=each.title[:100])
        for each in sources
    ]
    card = ngettext(
        "Found %(count)d source for “%(query)s”", "Found %(count)d sources for “%(query)s”", len(sources)
    )
    return Result(
        "\n".join([*shown, prompt(__file__, "cite", number=sources[0].number)]),
        card % {"count": len(sources), "query": query},
        more={"outside": True, "sources": list(map(citation, sources))},
    )


class RunResearch(SlowTool):
    """Search the web."""

    id = "run_research"
    query: str

    async def run(self, turn: Turn) -> Result:
        found = await web_search.ainvoke(
            {"query": self.query}, context=SearchContext(turn.model, turn.show_progress)
        )
        return await search_result(turn, self.query, pages_of(found["webSearchResults"]), found["problem"])


class ReadUrl(SlowTool):
    """Read a web page, by its address or its source number."""

    id = "read_url"
    url: str
    page: int = 1

    def _address(self, turn: Turn) -> str:
        number = self.url.strip("[] ")
        known = (
            turn.project.sources.filter(number=number).first()
            if number.isdecimal() and len(number) < 9
            else None
        )
        return known.url if known else self.url.strip()

    def to_confirm(self, turn: Turn) -> str:
        """An address can carry the writer's text to whoever owns it."""
        url = self._address(turn)
        said = typed_in(
            turn.run.conversation.runs.filter(message__replaced_by=None, message__content__contains=url)
        )
        supplied = any(url in urls_in(each) for each in said) or turn.project.sources.filter(url=url).exists()
        return "" if supplied else _("Fetch %(url)s") % {"url": url}

    async def run(self, turn: Turn) -> Result:
        return await self.read(turn, size=page_size(turn))

    async def read(self, turn: Turn, *, size: int) -> Result:
        url = await in_db(self._address, turn)
        turn.show_progress(Progress(_("Reading %(url)s") % {"url": url[:80]}))
        page = await fetch_page(url)
        [source] = await turn.write(lambda: keep_sources(turn.project, [page]))
        text, which = page_of(page.text, self.page, size=size, name=f"[{source.number}]")
        shown = tagged("source", text, number=source.number, title=page.title[:100], page=which)
        return Result(
            f"{shown}\n{prompt(__file__, 'cite', number=source.number)}",
            _("Read “%(name)s”") % {"name": page.title},
            more={"outside": True, "sources": [citation(source)]},
        )
