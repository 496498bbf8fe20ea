"""How the project names things: its story notes, and passages that show how its translations render the same words."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from agents.prompting.tags import tagged
from agents.research.relevance import terms_of
from agents.translation.links import linked_translations
from agents.translation.paragraphs import aligned, paragraphs_of
from agents.translation.plan import Plan
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from cocreate.llm.tokens import estimate, head
from cocreate.story.models import Fact, Subject
from cocreate.story.queries import still_quoted

# The characters of other documents in which renderings are looked for.
MOST_SEARCHED = 600_000
MOST_EXAMPLES = 8
# How much more a term of the story notes, or a word with a capital, needs an example than another as rare.
NOTED, CAPITALISED = 10, 3


def terms_for(document: Document, plan: Plan, passage: str, *, besides: Sequence[int], tokens: int) -> str:
    """For a `passage` that is to be translated. The translation's paragraphs `besides` are shown anyway."""
    subjects = [
        each
        for each in Subject.objects.filter(story__project=document.project_id)
        if named_in(passage, [Subject(name=name) for name in each.names])
    ]
    noted = Fact.objects.filter(subject__in=subjects).order_by("-pinned", "-corrected", "created_at")
    facts = still_quoted(document.project, noted)
    notes = head("\n".join(_line(each, facts) for each in subjects), tokens // 3)
    weights = dict.fromkeys(terms_of(passage), 1)
    weights |= dict.fromkeys(terms_of(" ".join(filter(str.istitle, passage.split()))), CAPITALISED)
    weights |= dict.fromkeys(terms_of(" ".join(name for each in subjects for name in each.names)), NOTED)
    examples = _examples(document, plan, weights, besides, tokens - estimate(notes))
    parts = {"story_notes": notes, "translated_elsewhere": "\n\n".join(examples)}
    return "\n".join(tagged(tag, text) for tag, text in parts.items() if text)


def _line(subject: Subject, facts: Sequence[Fact]) -> str:
    own = [each.text for each in facts if each.subject_id == subject.pk]
    return f"- {' / '.join(subject.names)}: {' '.join(own[:2])}"


def _examples(
    document: Document, plan: Plan, weights: dict[str, int], besides: Sequence[int], tokens: int
) -> list[str]:
    """Each is the paragraph that has most of the rare terms which no example has yet."""
    originals, translations, length = [plan.old], [plan.text], 0
    others = linked_translations().filter(
        document__project=document.project_id, language__iexact=plan.language
    )
    for original, translation in (
        others.exclude(document=document).values_list("original__text", "document__text").iterator(5)
    ):
        originals.append(paragraphs_of(original))
        translations.append(translation)
        if (length := length + len(original)) > MOST_SEARCHED:
            break

    @cache
    def rendered(number: int) -> list[str]:
        paragraphs = paragraphs_of(translations[number])
        places = aligned(originals[number], paragraphs) if number else plan.places
        return ["\n".join(paragraphs[slice(*place)]) for place in places]

    found = {
        (number, at): terms_of(text) & weights.keys()
        for number, paragraphs in enumerate(originals)
        for at, text in enumerate(paragraphs)
        if number or plan.places[at].end not in besides
    }
    counts = Counter(term for terms in found.values() for term in terms)
    wanted = {term: weights[term] / count**0.5 for term, count in counts.items()}
    examples: list[str] = []
    for _attempt in range(2 * MOST_EXAMPLES):
        if not (wanted and found) or len(examples) == MOST_EXAMPLES:
            break
        number, at = max(found, key=lambda place: sum(wanted.get(term, 0) for term in found[place]))
        terms = found.pop((number, at))
        example = f"Original: {originals[number][at]}\nTranslation: {rendered(number)[at]}"
        if terms & wanted.keys() and rendered(number)[at] and estimate(example) <= tokens:
            examples.append(example)
            tokens -= estimate(example)
            wanted = {term: weight for term, weight in wanted.items() if term not in terms}
    return examples
