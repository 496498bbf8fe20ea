"""Reading the story notes."""

from uuid import UUID

from cocreate.projects.models import Project
from cocreate.story.models import Fact, Reading


def synopses(project: Project) -> dict[UUID, str]:
    """By the id of their document. One that has none is left out."""
    readings = Reading.objects.filter(story__project=project, document__binned=False).exclude(synopsis="")
    return dict(readings.values_list("document", "synopsis"))


def notes_mentioning(project: Project, word: str) -> list[str]:
    """A line for each subject, fact and synopsis that holds the word, in any letter case."""
    facts = Fact.objects.filter(story__project=project, document__binned=False, removed=False)
    rows = facts.order_by("document__position", "start").values_list(
        "subject__name", "subject__aliases", "text"
    )
    # Not in SQL: SQLite ignores the case of ASCII letters only.
    wanted = word.casefold()
    names = [", ".join([name, *aliases]) for name, aliases, _text in rows]
    lines = [each for each in names if wanted in each.casefold()]
    lines += [f"{name}: {text}" for name, _aliases, text in rows if wanted in text.casefold()]
    lines += [each for each in synopses(project).values() if wanted in each.casefold()]
    return list(dict.fromkeys(lines))
