from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.prompting.tags import comments_on, tagged
from agents.tools.base import InstantTool, Result, find_by_name, page_size
from agents.turns.context import Turn
from agents.turns.snapshot import comment_threads
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Attachment, Document
from cocreate.documents.search import find_passages
from cocreate.errors import Refusal
from cocreate.llm.tokens import batches, estimate, pages
from cocreate.story.recall import look_up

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
    """Read a document or attachment that is not shown to you in full."""

    id = "read_field"
    on_a_document = True
    name: str
    page: int = 1

    def run(self, turn: Turn) -> Result:
        found = find_by_name(
            self.name, _readable(turn, with_text=False), missing=_("There is no document named “%(name)s”.")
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
        return Result(
            f"{tagged('document', text, name=found.name, page=page)}\n{comments}".strip(), card, found
        )


class SearchFields(InstantTool):
    """Find passages in the project's documents, story notes and attachments."""

    id = "search_fields"
    query: str

    def run(self, turn: Turn) -> Result:
        readable = _readable(turn, with_text=True)
        passages = find_passages(self.query, readable, most=20)
        documents = [each for each in readable if isinstance(each, Document)]
        notes = look_up(turn.project, self.query, documents, budget=min(page_size(turn) // 2, MOST_NOTES))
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
            "\n".join([tagged("story_notes", notes), *shown] if notes else shown)
            or "No passage has these words.",
            card % {"count": len(passages), "query": self.query},
            more={"outside": True} if any(each.is_attached for each in passages[: len(shown)]) else {},
        )
