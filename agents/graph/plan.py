"""What a document is written from: its brief, what it builds on, and recaps of those before it."""

import math

from django.db.models.functions import Left

from agents.prompt_tags import excerpt
from agents.turn import Turn
from cocreate.conversations.runs import typed_in
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Document
from cocreate.documents.planning.briefs import written_before
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate, head, sentences_of
from cocreate.text.prompts import prompt

RECAP = 200
SHORTEST_RECAP = 40
# In characters.
SAMPLE = 1000


def plan_text(document: Document, model: Model, *, whole: bool) -> str:
    """For a passage or a quick action the brief is enough."""
    parts = []
    if whole:
        sources = [each for each in document.sources if not each.is_empty]
        recaps = (
            _recaps(written_before(document, besides=sources), _budget(model) // 3)
            if document.is_empty and document.brief
            else ""
        )
        shown = _excerpts(sources, _budget(model) - estimate(recaps))
        if sources:
            parts += [
                f'"{document.name}" builds on these, and must agree with them unless the Memory section differs:',
                *(shown[each] for each in sources),
            ]
        parts.append(recaps)
    if document.brief:
        parts.append(f'The brief of "{document.name}":\n{_brief(document, model)}')
        if document.is_empty:
            parts.append(prompt(__file__, "brief"))
    return "\n\n".join(filter(None, parts))


def shown_whole(document: Document, model: Model) -> list[Document]:
    """For a rewrite: the sources that its plan has in full, and the document itself if its brief is."""
    shown = _excerpts([each for each in document.sources if not each.is_empty], _budget(model))
    whole = [source for source, text in shown.items() if source.text in text]
    return [*whole, document] if _brief(document, model) == document.brief else whole


def language_sample(turn: Turn, document: Document) -> str:
    """Some text in the language of the project. A brief counts last, since a template may have given it."""
    written = documents_in(turn.project).filter(kind=Document.Kind.MARKDOWN).exclude(digest="")
    for documents in (written.filter(pk__in=document.builds_on.all()), written):
        if openings := documents.values_list(Left("text", SAMPLE), flat=True)[:3]:
            return "\n".join(openings)
    typed = "\n".join(typed_in(turn.run.conversation.runs.reverse()[:20]))
    return f"{document.brief[:SAMPLE]}\n{typed[:SAMPLE]}".strip()


def _budget(model: Model) -> int:
    return min(model.window // 5, 60_000)


def _brief(document: Document, model: Model) -> str:
    return head(document.brief, model.window // 12)


def _excerpts(sources: list[Document], budget: int) -> dict[Document, str]:
    """The short ones first, so that the long ones get what they leave."""
    shown = {}
    for number, source in enumerate(sorted(sources, key=lambda each: len(each.text))):
        shown[source] = excerpt("document", source.name, source.text, budget // (len(sources) - number))
        budget -= estimate(shown[source])
    return shown


def _recaps(documents: list[Document], budget: int) -> str:
    """Of the nearest, if there is no room for all."""
    if not documents:
        return ""
    documents = documents[-(budget // SHORTEST_RECAP) :]
    share = min(budget // len(documents), RECAP)
    lines = [f'- "{each.name}": {recap(each.text, share - estimate(each.name))}' for each in documents]
    return "\n".join([prompt(__file__, "recaps"), *lines])


def recap(text: str, tokens: int) -> str:
    """The headings and each paragraph's first sentence, thinned evenly. It costs no call and is never stale."""
    openings = [
        sentences_of(block.strip().partition("\n")[0])[:1] for block in text.split("\n\n") if block.strip()
    ]
    points = [head(each[0].strip("#*-> "), 40) for each in openings if each]
    step = math.ceil(estimate(" / ".join(points)) / max(tokens, 1)) or 1
    return head(" / ".join(points[::step]), tokens)
