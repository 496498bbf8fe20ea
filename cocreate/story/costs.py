"""What a reading or a check would take now."""

from typing import NamedTuple
from uuid import UUID

from django.db.models import F

from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate
from cocreate.llm.usage import CostEstimate, estimate_cost, is_paid
from cocreate.story.continuity import unjudged_in
from cocreate.story.edit_tracking import changed_documents, facts_in_use, prose_in, tokens_of, unread_among
from cocreate.story.model_calls import material_size
from cocreate.story.models import Reading
from cocreate.story.passages import passages_of

# In tokens: a call's instructions, a note's line, a synopsis with what it is made from, and a pair of passages.
INSTRUCTIONS, NOTE, SYNOPSIS, PAIR = 1000, 25, 1500, 1100
# About one fact is noted for so many tokens of text, and one pair is suspected for so many facts.
TEXT_PER_FACT, FACTS_PER_PAIR = 90, 30
# In tokens of input. For more, as after an import or a replacement everywhere, a paid or a slow model waits to be asked.
MOST_UNASKED = 20_000


class Backlog(NamedTuple):
    # The unread tokens of each document that has any.
    unread: list[int]
    synopses: int
    uncompared: int
    unjudged: int

    @property
    def needs_reading(self) -> bool:
        return bool(self.unread or self.synopses)


def backlog_of(project_id: UUID) -> Backlog:
    readings = Reading.objects.filter(story__project=project_id)
    placed = readings.filter(document__binned=False, digest=F("document__digest"))
    unread = list(placed.values_list("unread", flat=True))
    # A document that is read for the first time gets its synopsis with that.
    synopses = placed.filter(synopsis_is_due=True, corrected=False).exclude(passages=[], unread__gt=0).count()
    if changed := list(changed_documents(project_id).values_list("text", "reading")):
        read = {digest for each in readings.values_list("passages", flat=True) for digest in each}
        for text, reading_id in changed:
            passages = passages_of(text) if read else []
            unread.append(tokens_of(unread_among(passages, read)) if read else estimate(text.strip()))
            synopses += not reading_id and any(each.digest in read for each in passages)
    uncompared = facts_in_use(project_id).filter(compared=False).count()
    return Backlog([each for each in unread if each], synopses, uncompared, unjudged_in(project_id).count())


def whole_text(project_id: UUID) -> Backlog:
    texts = prose_in(project_id).exclude(digest="").values_list("text", flat=True)
    return Backlog([estimate(each) for each in texts], 0, 0, 0)


def is_free_and_quick(model: Model) -> bool:
    return not (is_paid(model) or model.capabilities.needs_guidance)


def tokens_to_read(backlog: Backlog, model: Model) -> int:
    tokens, size = sum(backlog.unread), material_size(model)
    calls = sum(each // size + 1 for each in backlog.unread)
    synopses = backlog.synopses + sum(each > size for each in backlog.unread)
    return tokens + tokens // 15 + calls * INSTRUCTIONS + synopses * SYNOPSIS


def reading_cost(backlog: Backlog, model: Model) -> CostEstimate:
    notes = sum(backlog.unread) // TEXT_PER_FACT * (NOTE + 15)
    written = notes + (len(backlog.unread) + backlog.synopses) * 130
    return estimate_cost(model, tokens_to_read(backlog, model), written)


def check_cost(backlog: Backlog, model: Model) -> CostEstimate:
    """With the reading that must come first."""
    reading = reading_cost(backlog, model)
    facts = backlog.uncompared + sum(each // TEXT_PER_FACT + 1 for each in backlog.unread)
    pairs = backlog.unjudged + facts // FACTS_PER_PAIR
    # Even one new fact is shown with all the others on its subject.
    comparing = facts * 3 * NOTE + 3 * INSTRUCTIONS if facts else 0
    read, written = comparing + pairs * PAIR, pairs * 120 + facts
    return estimate_cost(model, reading.input_tokens + read, reading.output_tokens + written)
