"""What still holds a word once it has been replaced in the documents' texts."""

from dataclasses import dataclass

from cocreate.accounts.models import User
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.find_replace import Search
from cocreate.projects.models import Project
from cocreate.story.queries import notes_mentioning
from memory.actions import active_memories


@dataclass(frozen=True)
class Mentions:
    memories: list[str]
    # These two are the names of documents.
    briefs: list[str]
    document_names: list[str]
    story_notes: list[str]

    def __bool__(self) -> bool:
        return any(vars(self).values())


def remaining_mentions(search: Search, *, project: Project, user: User) -> Mentions:
    """Of the memories, those that this user may see."""

    def holds(text: str) -> bool:
        return any(search.matches(text))

    documents = list(documents_in(project).values_list("name", "brief"))
    return Mentions(
        memories=list(filter(holds, active_memories(user, project).values_list("content", flat=True))),
        briefs=[name for name, brief in documents if holds(brief)],
        document_names=[name for name, _brief in documents if holds(name)],
        story_notes=list(filter(holds, notes_mentioning(project, search.find))),
    )
