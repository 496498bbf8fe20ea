from dataclasses import replace

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import Field

from agents.tools.base import Result, SlowTool, page_size
from agents.tools.documents import SUGGESTING, is_in_focus
from agents.turns.context import Turn
from cocreate.db.threads import in_db
from cocreate.documents.editing.find_replace import (
    Outcome,
    Search,
    checked_search,
    preview_replacement,
    replace_text,
)
from cocreate.documents.editing.saving import locked
from cocreate.documents.feedback.own_suggestions import MOST_OPEN
from cocreate.documents.feedback.suggestions import suggest_changes
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.llm.tokens import head
from cocreate.manuscript.remaining_mentions import remaining_mentions
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.plain import join_sentences, with_lf


class ReplaceText(SlowTool):
    """Replace an exact word or name in all documents at once."""

    id = "replace_text"
    find: str
    replace: str
    whole_word: bool = Field(False, description="true for a name")
    match_case: bool = True

    @property
    def _search(self) -> Search:
        return checked_search(self.find, whole_word=self.whole_word, match_case=self.match_case)

    def _about(self, outcome: Outcome) -> dict[str, str | int]:
        count = len(outcome.documents)
        documents = ngettext("%(count)d document", "%(count)d documents", count) % {"count": count}
        return {"old": self.find, "new": self.replace, "count": outcome.count, "documents": documents}

    def to_confirm(self, turn: Turn) -> str:
        outcome = preview_replacement(turn.project, self._search, self.replace)
        if all(is_in_focus(turn, Document(pk=each.id)) for each in outcome.documents):
            return ""
        return ngettext(
            "Replace “%(old)s” with “%(new)s” in %(documents)s (%(count)d match)",
            "Replace “%(old)s” with “%(new)s” in %(documents)s (%(count)d matches)",
            outcome.count,
        ) % self._about(outcome)

    async def run(self, turn: Turn) -> Result:
        # It writes in several transactions of its own, so the run's lease is checked first.
        await turn.write(lambda: None)
        return await in_db(self._replace, turn)

    def _replace(self, turn: Turn) -> Result:
        if turn.request.as_suggestions:
            outcome = preview_replacement(turn.project, self._search, self.replace)
        else:
            outcome = replace_text(
                project=turn.project, author=turn.author, search=self._search, replacement=self.replace
            )
        forms = ", ".join(f"{form} ({count})" for form, count in outcome.other_forms.items())
        if not outcome.count:
            missing = _("No document has “%(text)s”, so nothing was changed.") % {"text": self.find}
            raise Refusal(
                join_sentences(missing, forms and _("The nearest are: %(names)s.") % {"names": forms})
            )
        if turn.request.as_suggestions:
            return self._suggest(turn, outcome)
        left = remaining_mentions(self._search, project=turn.project, user=turn.user)
        # While memory is paused, the model is told none.
        left = replace(left, memories=[]) if turn.memories is None else left
        lists = {
            "Other forms in the text": [forms] if forms else [],
            "Memories": left.memories,
            "The briefs of": left.briefs,
            "Document names": left.document_names,
            "Story notes": left.story_notes,
        }
        lines = [
            f"- {label}{f' ({len(each)})' if each[1:] else ''}: {head(' | '.join(each), min(page_size(turn) // 6, 400))}"
            for label, each in lists.items()
            if each
        ]
        told = f"Replaced {outcome.count} matches in {len(outcome.documents)} documents. There is no need to check them."
        if lines:
            told += "\nThese still hold the old word. Tell the writer:\n" + "\n".join(lines)
        card = ngettext(
            "Replaced “%(old)s” with “%(new)s” in %(documents)s (%(count)d match)",
            "Replaced “%(old)s” with “%(new)s” in %(documents)s (%(count)d matches)",
            outcome.count,
        )
        more = {"replacement_id": str(outcome.id)} if outcome.id else {}
        return Result(told, card % self._about(outcome), more=more)

    def _suggest(self, turn: Turn, outcome: Outcome) -> Result:
        if outcome.count > MOST_OPEN:
            message = _(
                "That would leave more than %(limit)d suggestions. Turn off Suggesting to replace them all."
            )
            raise Refusal(message % {"limit": MOST_OPEN})
        require_role(turn.user, turn.project.pk, EDITOR)
        search, new = self._search, with_lf(self.replace)
        for found in outcome.documents:
            with transaction.atomic():
                document = locked(Document(pk=found.id))
                matches = search.matches(document.text, is_code=document.is_code)
                edits = [search.edit(document.text, *span, new) for span in matches]
                suggest_changes(document, edits, author=turn.author)
        card = ngettext(
            "Suggested “%(new)s” for “%(old)s” in %(documents)s (%(count)d match)",
            "Suggested “%(new)s” for “%(old)s” in %(documents)s (%(count)d matches)",
            outcome.count,
        )
        places = head(", ".join(f'{each.count} in "{each.name}"' for each in outcome.documents), 200)
        told = f"{SUGGESTING} Not applied yet: {outcome.count} matches are to be accepted or rejected on the page: {places}"
        return Result(told, card % self._about(outcome))
