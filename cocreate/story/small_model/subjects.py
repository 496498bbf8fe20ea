"""Shown a list of names, a small model joins strangers. So code joins a name to the one longer name that holds it."""

from collections.abc import Sequence

from cocreate.story.models import Subject
from cocreate.story.passages import names_in


def same_subjects(new: Sequence[Subject], subjects: Sequence[Subject]) -> list[list[Subject]]:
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
