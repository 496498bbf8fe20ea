"""Check continuity: each new fact is compared with the others on its subject, and each suspected pair is then
judged on its two passages.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel

from cocreate.documents.models import Document
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import INTEGER, TEXT, garbled, list_of, object_schema, one_of
from cocreate.llm.tokens import estimate, head, tail
from cocreate.story.edit_tracking import facts_in_use, prose_in
from cocreate.story.model_calls import Call, Question, grouped, line_from, material_size, tagged
from cocreate.story.models import Contradiction, Fact, Story, Subject
from cocreate.story.passages import find_quote, find_wording, names_in, one_line, terms_of
from cocreate.text.prompts import prompt

# The same matter can be noted under two subjects. So a subject's facts are joined by those that name it, if they are
# few, and each new fact by the most alike of all others: at least two, and more while few facts are new.
FEW_MENTIONS, ALIKE, ALIKE_IN_ALL = 20, 2, 24
# A word that is in more notes than this says too little to be worth the time.
COMMON = 300
# In tokens: what is shown on each side of a quotation.
AROUND = 220
MOST_PAIRS = 10
Status = Contradiction.Status


class Section(NamedTuple):
    subject: Subject
    new: Sequence[Fact]
    others: Sequence[Fact]


class Pair(BaseModel):
    a: int
    b: int


class Pairs(BaseModel):
    pairs: list[Pair]


class SimilarityIndex:
    """Which facts share rare words."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self.terms = {each.pk: sorted(terms_of(f"{each.subject.name} {each.text}")) for each in facts}
        self.having: dict[str, list[int]] = defaultdict(list)
        for index, fact in enumerate(facts):
            for term in self.terms[fact.pk]:
                self.having[term].append(index)

    def nearest(self, fact: Fact, count: int) -> list[Fact]:
        """Among the facts on other subjects and from other passages."""
        scores, shared = defaultdict[int, float](float), Counter[int]()
        for term in self.terms[fact.pk]:
            if len(having := self.having[term]) <= COMMON:
                weight = math.log(1 + len(self.facts) / len(having))
                shared.update(having)
                for index in having:
                    scores[index] += weight
        ranked = sorted((index for index in scores if shared[index] > 1), key=lambda at: (-scores[at], at))
        found = (self.facts[index] for index in ranked)
        return [
            each for each in found if each.subject_id != fact.subject_id and each.passage != fact.passage
        ][:count]

    def naming(self, subject: Subject) -> list[Fact]:
        rarest = (
            min((self.having.get(term, []) for term in sorted(terms_of(name))), key=len, default=[])
            for name in subject.names
        )
        found = (self.facts[index] for index in sorted({index for each in rarest for index in each}))
        return [
            each
            for each in found
            if each.subject_id != subject.pk and names_in(subject.names, each.text.casefold())
        ]


def _document_numbers(story: Story) -> dict[UUID, int]:
    return {
        pk: number for number, pk in enumerate(prose_in(story.project_id).values_list("pk", flat=True), 1)
    }


def _position(places: dict[UUID, int], fact: Fact) -> tuple[int, int, str]:
    return places[fact.document_id], fact.start, fact.text


def plan_comparing(story: Story, model: Model) -> list[Call]:
    if not story.facts.filter(compared=False, removed=False).exists():
        return []
    places = _document_numbers(story)
    standing = story.facts.filter(removed=False).prefetch_related("subject")
    facts = sorted(
        (each for each in standing if each.document_id in places),
        key=lambda each: (_position(places, each), each.noted_as),
    )
    size = material_size(model)
    # Each step has the sections of its questions. A subject too large for one question has several.
    steps: list[list[list[Section]]] = []
    room = 0
    for sections in _sections(facts, size):
        tokens = _tokens([*sections[0].new, *sections[0].others]) + 10
        if len(sections) == 1 and tokens <= room:
            steps[-1][0].append(sections[0])
            room -= tokens
        else:
            steps.append([[each] for each in sections])
            room = size - tokens if len(sections) == 1 else 0
    return [_comparison(story, step, places) for step in steps]


def _tokens(facts: Sequence[Fact]) -> int:
    return sum(estimate(each.text) + 6 for each in facts)


def _in_blocks(facts: Sequence[Fact], size: int) -> list[list[Fact]]:
    blocks: list[list[Fact]] = [[]]
    used = 0
    for fact in facts:
        if (used := used + _tokens([fact])) > size and blocks[-1]:
            blocks.append([])
            used = _tokens([fact])
        blocks[-1].append(fact)
    return blocks


def _sections(facts: Sequence[Fact], size: int) -> Iterator[list[Section]]:
    """For each block of a subject's new facts, all that they must be seen beside."""
    by_subject: dict[Subject, list[Fact]] = defaultdict(list)
    for fact in facts:
        by_subject[fact.subject].append(fact)
    similar = SimilarityIndex(facts)
    alike = max(ALIKE, ALIKE_IN_ALL // max(sum(not each.compared for each in facts), 1))
    for subject, own in sorted(by_subject.items(), key=lambda item: (-len(item[1]), item[0].name)):
        if not (new := [each for each in own if not each.compared]):
            continue
        earlier, naming = [each for each in own if each.compared], similar.naming(subject)
        for block in _in_blocks(new, size * 2 // 3):
            related = [each for fact in block for each in similar.nearest(fact, alike)]
            others = list(
                dict.fromkeys([*earlier, *(naming if len(naming) <= FEW_MENTIONS else []), *related])
            )
            yield [Section(subject, block, each) for each in _in_blocks(others, size - _tokens(block))]
            earlier = [*earlier, *block]


def _comparison(story: Story, step: list[list[Section]], places: dict[UUID, int]) -> Call:
    questions, lists = [], []
    for sections in step:
        lines, listed = [], list[Fact]()
        for subject, new, others in (each for each in sections if len(each.new) + len(each.others) > 1):
            lines.append(f"## {' = '.join(subject.names[:4])}")
            for fact in [*new, *others]:
                if others and fact is others[0]:
                    lines.append("To compare them with:")
                listed.append(fact)
                name = "" if fact.subject_id == subject.pk else f"{fact.subject.name}: "
                lines.append(f"{len(listed)} [{places[fact.document_id]}] {name}{fact.text}")
        if listed:
            # Having to name the matter keeps a model from pairing notes that are merely alike.
            pair = object_schema(on=TEXT, a=INTEGER, b=INTEGER)
            schema = object_schema(pairs=list_of(pair, most=len(listed) // 8 + 3))
            questions.append(Question(prompt(__file__, "compare"), "\n".join(lines), Pairs, schema))
            lists.append(listed)
    new = list({fact for sections in step for each in sections for fact in each.new})
    return Call(questions, partial(_store_suspects, story, new, lists, places))


def _store_suspects(
    story: Story, new: list[Fact], lists: list[list[Fact]], places: dict[UUID, int], answers: list[Pairs]
) -> None:
    known = {frozenset(each) for each in story.contradictions.values_list("first", "second")}
    for listed, answer in zip(lists, answers, strict=True):
        for pair in answer.pairs:
            facts = {listed[number - 1] for number in (pair.a, pair.b) if 0 < number <= len(listed)}
            ids = frozenset(each.pk for each in facts)
            if ids not in known and story.facts.filter(pk__in=ids).count() == 2:
                known.add(ids)
                first, second = sorted(facts, key=partial(_position, places))
                Contradiction.objects.create(story=story, first=first, second=second)
    # The writer may have corrected one meanwhile.
    texts = dict(story.facts.filter(pk__in=[each.pk for each in new]).values_list("pk", "text"))
    story.facts.filter(pk__in=[each.pk for each in new if texts.get(each.pk) == each.text]).update(
        compared=True
    )


VERDICT = object_schema(
    pair=INTEGER,
    problem=TEXT,
    contradiction={"type": "boolean"},
    fix_in=one_of(["A", "B"]),
    old=TEXT,
    new=TEXT,
)


class Verdict(BaseModel):
    pair: int
    contradiction: bool
    problem: str = ""
    fix_in: str = "B"
    old: str = ""
    new: str = ""


class Verdicts(BaseModel):
    verdicts: list[Verdict]


def place_of_fix(old: str, fact: Fact, text: str) -> tuple[int, int] | None:
    """Only near the fact's quotation: elsewhere the same words may be right."""
    if not (quoted := find_quote(fact.quote, text, near=fact.start)):
        return None
    start = max(quoted[0] - 3 * AROUND, 0)
    span = find_wording(old, text[start : quoted[1] + 3 * AROUND], near=quoted[0] - start)
    return (start + span[0], start + span[1]) if span else None


def unjudged_in(project_id: UUID) -> QuerySet[Contradiction]:
    facts = facts_in_use(project_id)
    unjudged = Contradiction.objects.filter(judged=False, first__in=facts, second__in=facts)
    return unjudged.exclude(status=Status.DISMISSED)


def plan_confirming(story: Story, model: Model) -> list[Call]:
    places = _document_numbers(story)
    unjudged = unjudged_in(story.project_id).select_related("first__subject", "second__subject")
    pairs = sorted(
        (each for each in unjudged if each.first.document_id in places and each.second.document_id in places),
        key=lambda pair: (_position(places, pair.first), _position(places, pair.second)),
    )
    ids = {fact.document_id for each in pairs for fact in (each.first, each.second)}
    documents = Document.objects.only("name", "text").in_bulk(ids)
    shown = {
        each: f"{_excerpt('A', each.first, documents)}\n{_excerpt('B', each.second, documents)}"
        for each in pairs
    }
    calls = []
    for group in grouped(shown, material_size(model), most=MOST_PAIRS):
        material = "\n".join(f"## Pair {number}\n{shown[each]}" for number, each in enumerate(group, 1))
        schema = object_schema(verdicts=list_of(VERDICT, most=len(group)))
        question = Question(prompt(__file__, "confirm"), material, Verdicts, schema)
        calls.append(Call([question], partial(_store_verdicts, story, group, documents)))
    return calls


def _excerpt(tag: str, fact: Fact, documents: dict[UUID, Document]) -> str:
    document = documents[fact.document_id]
    text = document.text
    start, end = find_quote(fact.quote, text, near=fact.start) or (fact.start, fact.start)
    before = tail(text[max(start - 3 * AROUND, 0) : start], AROUND)
    after = head(text[end : end + 3 * AROUND], AROUND)
    note = f'Note on "{one_line(fact.quote)}": {fact.subject.name}: {fact.text}'
    return f"{tagged(tag, before + text[start:end] + after, document.name)}\n{note}"


def _store_verdicts(
    story: Story, pairs: Sequence[Contradiction], documents: dict[UUID, Document], answers: list[Verdicts]
) -> None:
    verdicts = {each.pair: each for each in answers[0].verdicts}
    if not verdicts.keys() >= set(range(1, len(pairs) + 1)):
        raise garbled()
    for number, pair in enumerate(pairs, 1):
        verdict = verdicts[number]
        rows = story.contradictions.filter(pk=pair.pk).exclude(status=Status.DISMISSED)
        if not verdict.contradiction:
            rows.update(judged=True, status=Status.CLEARED, problem="", old="", new="")
            continue
        fact = pair.first if verdict.fix_in == "A" else pair.second
        old, new = line_from(verdict.old, 1000), line_from(verdict.new, 1000)
        has_fix = old != new and place_of_fix(old, fact, documents[fact.document_id].text)
        rows.update(
            judged=True,
            status=Status.OPEN,
            problem=line_from(verdict.problem, 1000),
            fixes_second=fact is pair.second,
            old=old if has_fix else "",
            new=new if has_fix else "",
            suggestion=None,
        )
