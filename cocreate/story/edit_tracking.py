"""Keeping facts on their passages while the documents change. None of this calls a model."""

from collections.abc import Iterator, Sequence
from uuid import UUID, uuid4

from django.db.models import F, Q, QuerySet

from cocreate.db.rows import update_rows
from cocreate.db.transactions import in_batches
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.models import Document
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Project
from cocreate.story.models import Contradiction, Fact, Reading, Story
from cocreate.story.passages import Passage, find_quote, passages_of, terms_of

# In characters. A shorter passage that also stands elsewhere, such as "Yes.", is not the same for that.
DISTINCT = 80
# A digest that no text has, for a document that must be looked at again.
UNPLACED = "-"


def lock(story: Story) -> Story:
    """The story as it is now, held for the rest of the transaction."""
    return Story.objects.select_for_update(no_key=True).get(pk=story.pk)


def prose_in(project_id: UUID) -> QuerySet[Document]:
    return documents_in(Project(pk=project_id)).filter(kind=Document.Kind.MARKDOWN)


def facts_in_use(project_id: UUID) -> QuerySet[Fact]:
    return Fact.objects.filter(story__project=project_id, document__binned=False, removed=False)


def changed_documents(project_id: UUID) -> QuerySet[Document]:
    """Those whose text is not the one in which their facts were placed."""
    return prose_in(project_id).exclude(reading__digest=F("digest")).only("text", "digest")


def unread_among(passages: Sequence[Passage], read: set[str]) -> list[Passage]:
    """New headings alone, as after a split or a join, are not worth a call."""
    unread = [each for each in passages if each.digest not in read]
    return [] if all(each.is_heading for each in unread) else unread


def tokens_of(passages: Sequence[Passage]) -> int:
    return sum(estimate(each.text) for each in passages)


def judge_again(facts: Sequence[UUID]) -> None:
    involved = Contradiction.objects.filter(Q(first__in=facts) | Q(second__in=facts))
    involved.exclude(status=Contradiction.Status.DISMISSED).update(judged=False)


def place_facts(story: Story) -> bool:
    """Tells whether any document had changed. Not for a transaction, since it may have a book to cut up."""
    save_typing(story.project_id)
    changed = {each: passages_of(each.text) for each in changed_documents(story.project_id)}
    if changed:
        in_batches(_placing(story, changed))
    return bool(changed)


def _placing(story: Story, changed: dict[Document, list[Passage]]) -> Iterator[object]:
    read_in: dict[str, UUID] = {}
    # The digests that each document has now. One in the bin has none.
    held = {document.pk: {each.digest for each in passages} for document, passages in changed.items()}
    for document_id, is_binned, digests in story.readings.values_list(
        "document", "document__binned", "passages"
    ):
        read_in |= dict.fromkeys(digests, document_id)
        held.setdefault(document_id, set() if is_binned else set(digests))
    # Every document takes what has come to it before any drops what it has lost.
    for document, passages in changed.items():
        yield _adopt(story, document, passages, read_in, held)
    for document, passages in changed.items():
        yield _follow_edits(story, document, passages)
    yield story.subjects.filter(facts=None, corrected=False).delete()


def _adopt(
    story: Story,
    document: Document,
    passages: list[Passage],
    read_in: dict[str, UUID],
    held: dict[UUID, set[str]],
) -> Reading:
    """Passages that were read in another document bring their facts along."""
    lock(story)
    reading, _is_new = Reading.objects.get_or_create(story=story, document=document)
    own, sources = set(reading.passages), dict[UUID, set[str]]()
    for index, passage in enumerate(passages):
        source = read_in.get(passage.digest)
        around = passages[max(index - 1, 0) : index + 2]
        is_among_others = sum(read_in.get(each.digest) == source for each in around) > 1
        if source and passage.digest not in own and (len(passage.text) >= DISTINCT or is_among_others):
            sources.setdefault(source, set()).add(passage.digest)
    for source, digests in sources.items():
        moved = digests - held[source]
        facts = [each for each in story.facts.filter(document=source) if each.passage in digests]
        story.facts.filter(pk__in=[each.pk for each in facts if each.passage in moved]).update(
            document=document
        )
        copies = [each for each in facts if each.passage not in moved]
        for copy in copies:
            copy.pk, copy.document = uuid4(), document
        Fact.objects.bulk_create(copies)
        for left in story.readings.filter(document=source) if moved else []:
            left.passages = [each for each in left.passages if each not in moved]
            # So that one which comes back from the bin is looked at again.
            left.digest, left.synopsis_is_due = UNPLACED, True
            left.save()
        read_in |= dict.fromkeys(moved, document.pk)
        reading.passages += sorted(digests)
        reading.synopsis_is_due = True
        reading.save()
    return reading


def _follow_edits(story: Story, document: Document, passages: list[Passage]) -> Reading:
    """A fact whose passage was edited stays while its quotation does, until the passage is read again."""
    lock(story)
    reading = Reading.objects.get(document=document)
    read, present = set(reading.passages), {each.digest: each for each in reversed(passages)}
    unread = unread_among(passages, read)
    places: dict[UUID, tuple[str, int, str]] = {}
    facts, gone, edited, back = list(story.facts.filter(document=document)), list[Fact](), [], []
    for fact in facts:
        passage = present.get(fact.passage) or _with_quote(fact, unread)
        if not (
            passage
            and (span := find_quote(fact.quote, passage.text, near=max(fact.start - passage.start, 0)))
        ):
            gone.append(fact)
            continue
        place = passage.digest, passage.start + span[0], passage.text[span[0] : span[1]][:500]
        if place != (fact.passage, fact.start, fact.quote):
            places[fact.pk] = place
        if passage.digest != fact.passage:
            edited.append(fact.pk)
        if fact.removed and fact.text:
            back.append(fact.pk)
    update_rows(Fact, ["passage", "start", "quote"], places)
    judge_again(edited)
    story.facts.filter(pk__in=back).update(removed=False)
    _drop(story, gone)

    # The reading of an edited passage revises the synopsis, but no reading sees what was cut.
    words = terms_of(" ".join(each.text for each in unread)) if gone else set()
    cut = sum(not (each.removed or _is_reworded(each, words)) for each in gone)
    left = sum(not each.removed for each in facts) - cut
    is_void = cut > left or not (left or any(each.digest in read for each in passages if not each.is_heading))
    is_due = reading.synopsis_is_due or cut > 0 or len(read - present.keys()) - len(unread) >= 3
    reading.synopsis_is_due = bool(passages) and (is_due or is_void)
    if (is_void or not passages) and not reading.corrected:
        reading.synopsis = ""
    reading.passages = sorted(present.keys() - {each.digest for each in unread})
    reading.digest, reading.unread = document.digest, tokens_of(unread)
    reading.save()
    return reading


def _drop(story: Story, gone: Sequence[Fact]) -> None:
    """What the writer has corrected or pinned is only detached, and comes back if its quotation does."""
    own = [each.pk for each in gone if each.text and (each.corrected or each.pinned)]
    story.facts.filter(pk__in=own).update(removed=True, compared=False)
    story.contradictions.filter(Q(first__in=own) | Q(second__in=own)).delete()
    story.facts.filter(pk__in=[each.pk for each in gone]).exclude(pk__in=own).delete()


def _is_reworded(fact: Fact, words: set[str]) -> bool:
    """Whether the new passages, which have these `words`, have most of its quotation's."""
    terms = terms_of(fact.quote)
    return 2 * len(terms & words) > len(terms)


def _with_quote(fact: Fact, passages: Sequence[Passage]) -> Passage | None:
    found = [each for each in passages if find_quote(fact.quote, each.text)]
    return min(found, key=lambda each: abs(each.start - fact.start), default=None)
