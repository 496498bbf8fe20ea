"""What a document is written from: its brief, what it builds on, and recaps of those before it."""

import math

from agents.material import excerpt
from cocreate.documents.models import Document
from cocreate.documents.planning import written_before
from cocreate.llm.choice import Model
from cocreate.llm.tokens import estimate, head, sentences_of
from cocreate.prompts import prompt

RECAP = 200
SHORTEST_RECAP = 40


def plan_text(document: Document, model: Model, *, whole: bool) -> str:
    """For a passage or a quick action the brief is enough."""
    budget = min(model.window // 5, 60_000)
    parts = []
    if whole:
        sources = [each for each in document.sources if not each.is_empty]
        recaps = (
            _recaps(written_before(document, besides=sources), budget // 3)
            if document.is_empty and document.brief
            else ""
        )
        left = budget - estimate(recaps)
        # The short ones first, so that the long ones get what they leave.
        shown = {}
        for number, source in enumerate(sorted(sources, key=lambda each: len(each.text))):
            shown[source] = excerpt("document", source.name, source.text, left // (len(sources) - number))
            left -= estimate(shown[source])
        if sources:
            parts += [
                f'"{document.name}" builds on these, and must agree with them:',
                *(shown[each] for each in sources),
            ]
        parts.append(recaps)
    if document.brief:
        parts.append(f'The brief of "{document.name}":\n{head(document.brief, model.window // 12)}')
        if document.is_empty:
            parts.append(prompt(__file__, "brief"))
    return "\n\n".join(filter(None, parts))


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
