import pytest

from cocreate.documents.models import Document
from cocreate.llm.tokens import estimate
from cocreate.story.models import Fact, Reading, Story, Subject
from tests.story.conftest import material


@pytest.mark.parametrize("window", [8192, 1_000_000])
def test_a_prompt_is_bounded_with_300_chapters(project, model, configure, window):
    configure(cocreate_context_window=window)
    story = Story.objects.create(project_id=project.id)
    chapters = Document.objects.bulk_create(
        Document(project_id=project.id, name=f"Chapter {n}", text="It rained. " * 20, digest="d", position=n)
        for n in range(300)
    )
    Reading.objects.bulk_create(
        Reading(story=story, document=each, digest="d", synopsis=f"{each} " + "goes on and on. " * 20)
        for each in chapters
    )
    people = Subject.objects.bulk_create(Subject(story=story, name=f"Person{n}") for n in range(100))
    Fact.objects.bulk_create(
        Fact(
            story=story,
            subject=people[n % 100],
            document=chapters[n % 300],
            start=0,
            anchor=n,
            text=f"owns item{n}",
            quote="It rained",
        )
        for n in range(1200)
    )
    Fact.objects.filter(anchor="77").update(pinned=True)
    model.will("Yes.")
    project.chat("What does Person42 own?", document_id=str(chapters[200].pk))
    asked = material(model.requests[0])
    assert estimate(asked) < 12_500
    for part in ('"Chapter 199" (', '"Chapter 200": Chapter 200 goes', "owns item42:", "owns item77:"):
        assert part in asked
