"""Reading the story notes. A fact whose quotation has gone is left out, even before the sweep has deleted it."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, F, OrderBy, Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.documents.editing.saving import save_typing
from cocreate.documents.models import Suggestion
from cocreate.errors import NotFound
from cocreate.llm.model_choice import chosen_model
from cocreate.llm.usage import CostEstimate
from cocreate.projects.models import Project
from cocreate.story.continuity import place_of_fix
from cocreate.story.costs import backlog_of, check_cost, reading_cost, whole_text
from cocreate.story.edit_tracking import changed_documents, facts_in_use
from cocreate.story.models import Contradiction, Fact, Reading, Story, Subject
from cocreate.story.passages import find_quote
from cocreate.story.tasks import reads_unasked

Status = Contradiction.Status


class Overview(NamedTuple):
    # Not saved, if nothing was ever read.
    story: Story
    has_notes: bool
    needs_reading: bool
    # Whether what is unread will be read without asking.
    reads_unasked: bool
    is_small: bool
    # Empty, and the costs None, while no model is chosen.
    model: str
    reading_cost: CostEstimate | None
    rereading_cost: CostEstimate | None
    check_cost: CostEstimate | None


def overview_of(project: Project) -> Overview:
    save_typing(project.pk)
    story = Story.objects.filter(project=project).first() or Story(project=project, automatic=False)
    backlog, model = backlog_of(project.pk), chosen_model(small=True)
    return Overview(
        story,
        has_notes=facts_in_use(project.pk).exists() or _synopses(project).exists(),
        needs_reading=backlog.needs_reading,
        reads_unasked=bool(model and not story.error and reads_unasked(story, backlog, model)),
        is_small=bool(model and model.capabilities.needs_guidance),
        model=str(model or ""),
        reading_cost=reading_cost(backlog, model) if model else None,
        rereading_cost=reading_cost(whole_text(project.pk), model) if model else None,
        check_cost=check_cost(backlog, model) if model else None,
    )


def _in_order(path: str) -> tuple[OrderBy, str]:
    """Of the studio's list, for rows that have a document under this path."""
    return F(f"{path}__phase__position").asc(nulls_last=True), f"{path}__position"


def _synopses(project: Project) -> QuerySet[Reading]:
    readings = Reading.objects.filter(story__project=project, document__binned=False)
    return readings.exclude(synopsis="").exclude(document__digest="", corrected=False)


def synopses(project: Project) -> dict[UUID, str]:
    """By the id of their document. One that has none is left out."""
    return dict(_synopses(project).values_list("document", "synopsis"))


def readings_with_synopses(project: Project) -> QuerySet[Reading]:
    readings = _synopses(project).defer("passages").annotate(name=F("document__name"))
    return readings.order_by(*_in_order("document"))


def still_quoted(project: Project, facts: Iterable[Fact]) -> list[Fact]:
    """Those whose quotation is still there, each with its present `start` and its `document_name`."""
    save_typing(project.pk)
    texts = dict(changed_documents(project.pk).exclude(reading=None).values_list("pk", "text"))
    names = dict(project.documents.filter(binned=False).values_list("pk", "name"))
    found = []
    for fact in facts:
        if fact.document_id in texts:
            if not (span := find_quote(fact.quote, text := texts[fact.document_id], near=fact.start)):
                continue
            fact.start, fact.quote = span[0], text[span[0] : span[1]]
        if fact.document_id in names and not fact.removed:
            vars(fact)["document_name"] = names[fact.document_id]
            found.append(fact)
    return found


def facts_in(project: Project, *, subject_id: UUID | None = None, query: str = "") -> list[Fact]:
    """In the order of the text."""
    facts = facts_in_use(project.pk).select_related("subject").order_by(*_in_order("document"), "start")
    if subject_id:
        facts = facts.filter(subject=subject_id)
    # Not in SQL: SQLite ignores the case of ASCII letters only.
    words = query.casefold().split()

    def matches(fact: Fact) -> bool:
        text = " ".join([*fact.subject.names, fact.text, fact.quote]).casefold()
        return all(word in text for word in words)

    return still_quoted(project, filter(matches, facts))


def detached_facts(project: Project) -> list[Fact]:
    """Those that the writer has corrected or pinned, and whose quotation has gone. It is not given."""
    rows = Fact.objects.filter(
        Q(corrected=True) | Q(pinned=True), story__project=project, document__binned=False
    )
    own = list(rows.exclude(text="").select_related("subject").order_by(*_in_order("document"), "start"))
    in_use = set(still_quoted(project, own))
    detached = [each for each in own if each not in in_use]
    for fact in detached:
        fact.quote = fact.anchor = ""
    return detached


def subjects_in(project: Project) -> QuerySet[Subject]:
    """Those with the most facts first."""
    save_typing(project.pk)
    unplaced = facts_in_use(project.pk).filter(document__in=changed_documents(project.pk).values("pk"))
    gone = set(unplaced) - set(still_quoted(project, unplaced))
    in_use = Q(facts__removed=False, facts__document__binned=False) & ~Q(facts__in=gone)
    count = Count("facts", filter=in_use)
    subjects = Subject.objects.filter(story__project=project).annotate(note_count=count)
    return subjects.filter(note_count__gt=0).order_by("-note_count", "name")


def notes_mentioning(project: Project, word: str) -> list[str]:
    """A line for each subject, fact and synopsis that holds the word, in any letter case."""
    facts = facts_in_use(project.pk).order_by("document__position", "start")
    rows, wanted = facts.values_list("subject__name", "subject__aliases", "text"), word.casefold()
    names = [", ".join([name, *aliases]) for name, aliases, _text in rows]
    lines = [each for each in names if wanted in each.casefold()]
    lines += [f"{name}: {text}" for name, _aliases, text in rows if wanted in text.casefold()]
    lines += [each for each in synopses(project).values() if wanted in each.casefold()]
    return list(dict.fromkeys(lines))


def fact_at(project: Project, anchor: str) -> Fact:
    """The one that a link in a reply leads to."""
    if found := still_quoted(
        project, facts_in_use(project.pk).filter(anchor=anchor).select_related("subject")
    ):
        return found[0]
    raise NotFound(_("The passage has changed since."))


def findings() -> QuerySet[Contradiction]:
    """The contradictions that the model has confirmed."""
    return Contradiction.objects.filter(status__in=[Status.OPEN, Status.DISMISSED])


def contradictions_in(project: Project, *, dismissed: bool = False) -> list[Contradiction]:
    """In the order of the text. Of those between the same two quotations, only one is given."""
    rows = findings().filter(story__project=project)
    rows = rows.select_related("first__subject", "second__subject", "suggestion").order_by(
        *_in_order("second__document"), "second__start", *_in_order("first__document"), "first__start"
    )
    present = {
        each.pk for each in still_quoted(project, (fact for row in rows for fact in (row.first, row.second)))
    }
    found: dict[tuple[str, str], Contradiction] = {}
    for row in sorted(rows, key=lambda row: row.status != Status.DISMISSED):
        if {row.first_id, row.second_id} <= present and not _is_fixed(row):
            found.setdefault((row.first.anchor, row.second.anchor), row)
    return [row for row in found.values() if (row.status == Status.DISMISSED) == dismissed]


def _is_fixed(row: Contradiction) -> bool:
    """A fix beside the quotation leaves that standing. The text decides, since a fix can be taken back."""
    if not (row.suggestion and row.suggestion.status == Suggestion.Status.ACCEPTED):
        return False
    fact, text = row.fact_to_fix, row.fact_to_fix.document.text
    return not place_of_fix(row.old, fact, text) or bool(
        row.old in row.new and place_of_fix(row.new, fact, text)
    )
