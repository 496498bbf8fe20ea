from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.prompting.source_context import citing_rule, source_tag
from agents.prompting.tags import comments_on, tagged
from agents.research.models import Source
from agents.research.sources import citation
from agents.tools.base import InstantTool, Result, find_by_name, page_size
from agents.tools.sources import cited_as, found_in_sources, list_of_sources, matching
from agents.turns.context import Turn
from agents.turns.snapshot import comment_threads, has_untrusted_feedback
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Attachment, Document
from cocreate.documents.search import find_passages
from cocreate.errors import NotFound, Refusal
from cocreate.llm.tokens import batches, estimate, pages
from cocreate.story.recall import look_up
from cocreate.text.prompts import prompt

# In tokens.
MOST_NOTES = 3000


def page_of(text: str, number: int, *, size: int, name: str) -> tuple[str, str]:
    """One page of a long text, and which of how many it is."""
    parts = pages(text, size) or [""]
    if not 1 <= number <= len(parts):
        raise Refusal(_("The pages of “%(name)s” are 1 to %(last)d.") % {"name": name, "last": len(parts)})
    return parts[number - 1], f"{number} of {len(parts)}"


def _readable(turn: Turn, *, with_text: bool) -> list[Document | Attachment]:
    documents, files = documents_in(turn.project), turn.files.filter(image=None)
    return [*documents, *files] if with_text else [*documents.defer("text"), *files.defer("text")]


class ReadField(InstantTool):
    """Read a document, attachment or source that is not shown to you in full."""

    id = "read_field"
    on_a_document = True
    name: str
    page: int = 1

    def _named(self, turn: Turn) -> Document | Attachment | Source:
        """The refusal names no source, since a title is text from outside."""
        try:
            return find_by_name(
                self.name,
                _readable(turn, with_text=False),
                missing=_("There is no document named “%(name)s”."),
            )
        except NotFound:
            if found := cited_as(turn, self.name):
                return found
            raise

    def run(self, turn: Turn) -> Result:
        found = self._named(turn)
        if isinstance(found, Source):
            text, page = page_of(found.text, self.page, size=page_size(turn), name=f"[{found.number}]")
            return Result(
                f"{source_tag(found, text, page=page)}\n{citing_rule(found)}",
                _("Read “%(name)s”") % {"name": found.title},
                more={"outside": True, "sources": [citation(found)]},
            )
        text, page = page_of(found.text, self.page, size=page_size(turn), name=found.name)
        card = _("Read “%(name)s”") % {"name": found.name}
        if isinstance(found, Attachment):
            return Result(
                tagged("attachment", text, name=found.name, page=page), card, more={"outside": True}
            )
        comments = (
            comments_on(found.name, comment_threads(found), page_size(turn) // 4) if self.page == 1 else ""
        )
        # A guest can withdraw the comment, and its words would stay in the conversation.
        more = {"outside": True} if comments and has_untrusted_feedback(turn.user, turn.project) else {}
        shown = f"{tagged('document', text, name=found.name, page=page)}\n{comments}".strip()
        return Result(shown, card, found, more=more)


class SearchFields(InstantTool):
    """Find passages in the project's documents, story notes and attachments."""

    id = "search_fields"
    query: str
    sources: bool = False

    def run(self, turn: Turn) -> Result:
        numbers = matching(turn, self.query) if self.query.strip() else []
        if self.sources:
            return (
                found_in_sources(turn, self.query, numbers) if numbers else list_of_sources(turn, self.query)
            )
        readable = _readable(turn, with_text=True)
        passages = find_passages(self.query, readable, most=20)
        documents = [each for each in readable if isinstance(each, Document)]
        notes = look_up(turn.project, self.query, documents, budget=min(page_size(turn) // 2, MOST_NOTES))
        if numbers and not (passages or notes):
            return found_in_sources(turn, self.query, numbers)
        # Only their numbers, or any search of the writer's own texts could bring in text from outside.
        also = (
            [prompt(__file__, "also_in_sources", numbers=" ".join(f"[{each}]" for each in numbers))]
            if numbers
            else []
        )
        lines = [
            tagged("attachment" if each.is_attached else "document", each.text, name=each.place.name)
            for each in passages
        ]
        shown = batches(lines, page_size(turn) - estimate(notes))[0] if lines else []
        card = ngettext(
            "Found %(count)d passage for “%(query)s”",
            "Found %(count)d passages for “%(query)s”",
            len(passages),
        )
        return Result(
            "\n".join([*([tagged("story_notes", notes)] if notes else []), *shown, *also])
            or "No passage has these words.",
            card % {"count": len(passages), "query": self.query},
            more={"outside": True} if any(each.is_attached for each in passages[: len(shown)]) else {},
        )
