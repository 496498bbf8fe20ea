"""Story notes on a small model."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from cocreate.llm.structured import TEXT, list_of, object_schema, one_of
from cocreate.llm.tokens import sentences_of
from cocreate.story.chunks import Answer, Chunk, ReportedFact
from cocreate.story.model_calls import Question, tagged
from cocreate.story.models import Subject
from cocreate.story.passages import names_in, one_line
from cocreate.text.cjk import is_chinese
from cocreate.text.prompts import prompt

MOST_NOTES = 10


class Row(BaseModel):
    quote: str
    about: str
    kind: str = ""
    fact: str


class Form(Answer):
    facts: list[Row]

    def reported(self) -> Iterator[ReportedFact]:
        return (ReportedFact([each.about], each.kind, each.fact, each.quote) for each in self.facts)


def question_on(chunk: Chunk) -> Question:
    """It misquotes, and loses its way in nested lists. So it fills in a flat form, and picks each quotation."""
    text = "\n".join(one_line(each.text) for each in chunk.passages)
    sentences = sentences_of(text)
    row = object_schema(quote=one_of(sentences), about=TEXT, kind=one_of(Subject.Kind.values), fact=TEXT)
    # Asked to revise a synopsis, it would sum up only the edited passage.
    synopsis = {"synopsis": TEXT} if chunk.synopsis == "write" else {}
    schema = object_schema(facts=list_of(row, most=min(MOST_NOTES, len(sentences) + 1)), **synopsis)
    language = ".zh" if is_chinese(text) else ""
    names = ["read", "synopsis"] if synopsis else ["read"]
    instructions = "\n".join(prompt(__file__, name + language) for name in names)
    return Question(instructions, tagged("text", text, chunk.document.name), Form, schema)


def same_subjects(new: Sequence[Subject], subjects: Sequence[Subject]) -> list[list[Subject]]:
    """Shown a list of names, it joins strangers. So code joins a name to the one longer name that holds it."""
    people = [each for each in subjects if each.kind == Subject.Kind.PERSON]
    groups = []
    for person in people:
        name = person.name.casefold()
        # Not "Ann's father".
        longer = [
            each
            for each in people
            if each != person
            and each.name.casefold().endswith(name)
            and names_in([name], each.name.casefold())
        ]
        if len(longer) == 1 and (person in new or longer[0] in new):
            groups.append([person, longer[0]])
    return groups
