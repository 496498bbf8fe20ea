"""One subject has several names. Chunks are read side by side, so the model is asked afterwards which are the same."""

from collections.abc import Sequence
from functools import partial

from django.db.models import Count
from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, list_of, object_schema
from cocreate.llm.tokens import head
from cocreate.story.model_calls import Call, Question, grouped, line_from, material_size
from cocreate.story.models import Story, Subject
from cocreate.story.passages import terms_of
from cocreate.story.small_model import reading as guided
from cocreate.text.prompts import prompt

MOST_NAMES = 20
# So many of the subjects with the most facts are offered for any new name.
LEADING = 12


class Groups(BaseModel):
    same: list[list[int]]


class SubjectIndex:
    """Finds or makes the subject of a note. The outcome must not depend on which answer came first."""

    def __init__(self, story: Story) -> None:
        self.story, self.subjects = story, list(story.subjects.all())

    def named(self, given: Sequence[str], kind: str) -> Subject:
        name, *aliases = (line_from(each, 100) for each in given)
        kind = kind if kind in Subject.Kind.values else Subject.Kind.TERM
        if not (subject := self._find(name.casefold())):
            subject = Subject.objects.create(story=self.story, name=name, kind=kind)
            self.subjects.append(subject)
        before = subject.name, subject.kind, subject.aliases
        if not subject.matched:
            subject.name, subject.kind = min(subject.name, name), min(subject.kind, kind)
        if not subject.corrected:
            subject.aliases = other_names(subject.name, [*subject.aliases, *aliases])
        if (subject.name, subject.kind, subject.aliases) != before:
            subject.save()
        return subject

    def _find(self, name: str) -> Subject | None:
        """An alias that two share, such as a surname, names neither."""
        found = [each for each in self.subjects if each.name.casefold() == name] or [
            each for each in self.subjects if each.matched and name in map(str.casefold, each.aliases)
        ]
        return found[0] if len(found) == 1 else None


def other_names(name: str, names: Sequence[str]) -> list[str]:
    spellings = {each.casefold(): each for each in sorted(names, reverse=True) if each}
    spellings.pop(name.casefold(), None)
    return sorted(spellings.values())[:MOST_NAMES]


def join_subjects(subject: Subject, other: Subject) -> None:
    """The facts of the two have not been compared with each other."""
    other.facts.update(subject=subject, compared=False)
    subject.aliases = other_names(subject.name, [*subject.aliases, *other.names])
    subject.save()
    other.delete()


def plan_matching(story: Story, model: Model) -> list[Call]:
    subjects = list(
        story.subjects.annotate(count=Count("facts")).filter(count__gt=0).order_by("-count", "name")
    )
    new = sorted((each for each in subjects if not each.matched), key=lambda each: (each.kind, each.name))
    if not new:
        return []
    if model.capabilities.needs_guidance or len(subjects) == 1:
        return [Call([], lambda _answers: _join_groups(story, new, guided.same_subjects(new, subjects)))]

    facts = story.facts.order_by("-document__position", "-start", "-text").values_list("subject", "text")
    first_facts = dict(facts)
    lines = {
        each: f"{' = '.join(each.names[:6])} ({each.kind}): {head(first_facts[each.pk], 20)}"
        for each in subjects
    }
    size, terms = material_size(model), {each: terms_of(" ".join(each.names)) for each in subjects}
    lists, questions = [], []
    for own in grouped({each: lines[each] for each in new}, size * 2 // 3):
        words = set().union(*(terms[each] for each in own))
        others = {
            each: lines[each]
            for rank, each in enumerate(subjects)
            if each not in own and (rank < LEADING or terms[each] & words)
        }
        lists.append(listed := own + (grouped(others, size // 3)[0] if others else []))
        material = "\n".join(f"{number}. {lines[each]}" for number, each in enumerate(listed, 1))
        schema = object_schema(same=list_of(list_of(INTEGER)))
        questions.append(Question(prompt(__file__, "names"), material, Groups, schema))
    return [Call(questions, partial(_store, story, new, lists))]


def _store(
    story: Story, new: Sequence[Subject], lists: Sequence[Sequence[Subject]], answers: list[Groups]
) -> None:
    groups = [
        [listed[number - 1] for number in group if 0 < number <= len(listed)]
        for listed, answer in zip(lists, answers, strict=True)
        for group in answer.same
    ]
    _join_groups(story, new, groups)


def _join_groups(story: Story, new: Sequence[Subject], groups: Sequence[Sequence[Subject]]) -> None:
    """Only a new subject is joined to another, so what the writer has parted stays apart."""
    now = {each.pk: each for each in story.subjects.annotate(count=Count("facts"))}
    for group in groups:
        members = sorted(
            {now[each.pk] for each in group if each.pk in now},
            key=lambda each: (not each.matched, -each.count, each.name),
        )
        for other in members[1:]:
            if not other.matched:
                now |= {pk: members[0] for pk, each in now.items() if each is other}
                join_subjects(members[0], other)
    story.subjects.filter(pk__in=[each.pk for each in new]).update(matched=True)
