"""The tools that Cocreate offers to other programs. A class's docstring and fields are what their models read."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from agents.prompting.tags import tagged
from agents.tools.base import find_by_name
from agents.tools.reading import page_of
from cocreate.accounts.models import User
from cocreate.accounts.tokens import project_named, token_name
from cocreate.documents.actions import create_document, documents_in, find_document
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.own_suggestions import suggest_as
from cocreate.documents.feedback.suggestions import Edit
from cocreate.documents.models import Attachment, Document
from cocreate.documents.search import search_project
from cocreate.errors import NotFound
from cocreate.llm.tokens import batches
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role, role_in
from cocreate.server.events import announce, user_group
from cocreate.token_limits import limits, only_project
from memory.actions import active_memories, forget, remember
from memory.models import MemoryItem
from memory.project_settings import require_unpaused, stored_settings
from memory.recall import applying, as_lines, recalled
from memory.secret_check import refuse_secret
from memory.similarity import nearest

# In tokens. Clients cut a much longer result off, or refuse it.
PAGE = 12_000
WITHOUT_GLOBAL = (
    "This token is limited to the project, so any memories that hold in all the user's projects are left out."
)

ProjectName = Annotated[str, Field(description="The project's name or id")]
DocumentName = Annotated[str, Field(description="The document's name, as recall and search give it")]


class ServedTool(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: ClassVar[str]
    title: ClassVar[str]
    changes: ClassVar[bool] = False

    @abstractmethod
    def run(self, user: User) -> str:
        """A Refusal goes back to the caller's model."""


def _announce(
    user: User, project_id: UUID | None, tool: str, subject: str, undo: list[str], **more: Any
) -> None:
    """The page words it, in its own language. `undo` has the API's requests that take the change back."""
    event = {"type": "mcp", "project_id": project_id, "via": token_name(user), "tool": tool}
    announce(user_group(user.pk), {**event, "subject": subject, "undo": undo, **more})


def _announce_memory(user: User, memory: MemoryItem, tool: str) -> None:
    change = memory.changes.latest("pk")
    memory.changes.filter(pk=change.pk).update(via=token_name(user))
    _announce(user, memory.project_id, tool, memory.content, [f"POST /memory-changes/{change.pk}/undo"])


def _named(project: Project, name: str, *, attachments: bool = False) -> Document | Attachment:
    places: list[Document | Attachment] = [*documents_in(project).only("name", "project")]
    if attachments:
        places += project.attachments.filter(image=None).defer("text")
    by_id = next((each for each in places if str(each.pk) == name), None)
    return by_id or find_by_name(name, places, missing=_("There is no document named “%(name)s”."))


def _first_page(lines: list[str], size: int) -> list[str]:
    return batches(lines, size)[0] if lines else []


class ListProjects(ServedTool):
    """List the user's writing projects that you can reach. Use it when you do not know a project's name."""

    id, title = "list_projects", "List projects"

    def run(self, user: User) -> str:
        lines = []
        for project in projects_of(user):
            role = "read only" if limits.get().read_only else role_in(user, project.pk)
            lines.append(f"- {project.name} (id: {project.pk}; {project.status}; {role})")
        return "\n".join(lines) or "The user has no projects yet."


class Recall(ServedTool):
    """Get what the user has decided about a project (style, audience, terms, facts) and the names of its documents.
    Call it before you write or edit anything for the project, and follow what it says.
    """

    id, title = "recall", "Recall a project"
    project: ProjectName

    def run(self, user: User) -> str:
        project = project_named(user, self.project)
        names = [f"- {name}" for name in documents_in(project).values_list("name", flat=True)]
        shown = _first_page(names, PAGE // 4)
        more = f"{len(names) - len(shown)} more do not fit; search finds them" if shown != names else ""
        documents = tagged("documents", "\n".join(shown) or "(none)", note=more)
        return f"Project: {project.name}\n{self._memories(user, project)}\n{documents}"

    def _memories(self, user: User, project: Project) -> str:
        if stored_settings(project).paused:
            return "The user has paused memory in this project."
        ranked = recalled(applying(user, project).order_by("-pinned", "-sequence"))
        fitting = ranked[: len(_first_page([each.line for each in ranked], PAGE))]
        note = "oldest first, and of two that disagree the later holds; a closing parenthesis says where one applies or came from"
        if left_out := len(ranked) - len(fitting):
            note += f"; {left_out} older ones do not fit"
        lines = as_lines(sorted(fitting, key=lambda each: each.sequence))
        memories = tagged("memories", lines or "(none yet)", note=lines and note)
        return f"{memories}\n{WITHOUT_GLOBAL}" if only_project() else memories


class Remember(ServedTool):
    """Save one lasting preference, decision or fact that the user has stated about a project. All later writing obeys
    it, in Cocreate and in other tools, and the project's members see it. If it replaces a memory that recall gives,
    forget that one too. Never save a password or a key.
    """

    id, title, changes = "remember", "Remember", True
    project: ProjectName
    content: str = Field(
        description="One sentence in the user's language that is clear without this conversation, with full dates"
    )

    def run(self, user: User) -> str:
        project = project_named(user, self.project)
        require_role(user, project.pk, EDITOR)
        require_unpaused(project)
        refuse_secret(self.content, user=user)
        with transaction.atomic():
            known = set(active_memories(user, project).values_list("pk", flat=True))
            memory = remember(user=user, project=project, content=self.content, via=token_name(user))
            if memory.pk in known:
                return f"Already remembered: {memory.content}"
            _announce_memory(user, memory, self.id)
        return f"Remembered: {memory.content}"


class Forget(ServedTool):
    """Forget one memory, when the user asks for that or has said something that replaces it. One that recall marks
    "all projects" is forgotten in all of them, so ask first.
    """

    id, title, changes = "forget", "Forget", True
    project: ProjectName
    content: str = Field(description="The memory's whole sentence, as recall gives it")

    @transaction.atomic
    def run(self, user: User) -> str:
        project = project_named(user, self.project)
        require_role(user, project.pk, EDITOR)
        require_unpaused(project)
        memory = forget(self._meant(user, project))
        _announce_memory(user, memory, self.id)
        return f"Forgotten: {memory.content}"

    def _meant(self, user: User, project: Project) -> MemoryItem:
        """Only an exact quote counts, since a near miss could be its opposite."""
        memories = active_memories(user, project)
        wanted = " ".join(self.content.split()).removeprefix("- ").casefold()
        with_notes = [each.id for each in recalled(memories) if each.line[2:].casefold() == wanted]
        # The project's own comes before a global one that says the same.
        for memory in sorted(memories, key=lambda each: each.project_id is None):
            if memory.content.casefold() == wanted or memory.pk in with_notes:
                return memory
        closest = " | ".join(nearest(self.content, [each.content for each in memories])[:5]) or "–"
        message = _("Nothing was forgotten. Quote one memory exactly. The nearest: %(nearest)s")
        raise NotFound(message % {"nearest": closest})


class Search(ServedTool):
    """Find passages in a project's documents and attachments. It matches words, not meaning, so give a few words that
    the text itself would have, in its language. It does not search memories: recall gives those.
    """

    id, title = "search", "Search a project"
    project: ProjectName
    query: str = Field(description="A few words. Put a phrase in double quotes.")

    def run(self, user: User) -> str:
        found = [
            tagged("attachment" if each.is_attached else "document", each.text, name=each.place.name)
            for each in search_project(project_named(user, self.project), self.query)
        ]
        return "\n".join(_first_page(found, PAGE // 2)) or "No passage has these words."


class ReadDocument(ServedTool):
    """Read a document, which is Markdown or code, or an attachment. A long one comes in pages."""

    id, title = "read_document", "Read a document"
    project: ProjectName
    document: DocumentName
    page: int = 1

    def run(self, user: User) -> str:
        found = _named(project_named(user, self.project), self.document, attachments=True)
        if isinstance(found, Document):
            found = find_document(user, found.pk)
        text, page = page_of(found.text, self.page, size=PAGE, name=found.name)
        return tagged(
            "document" if isinstance(found, Document) else "attachment", text, name=found.name, page=page
        )


class CreateDocument(ServedTool):
    """Save a new document in a project, when the user wants a text kept there. To change one that exists, use
    suggest_edits.
    """

    id, title, changes = "create_document", "Create a document", True
    project: ProjectName
    name: str = Field(description="A short title that no other document of the project has")
    text: str = Field(min_length=1, description="The whole text, in Markdown")

    @transaction.atomic
    def run(self, user: User) -> str:
        project = project_named(user, self.project)
        document = create_document(project=project, author=Author(user), name=self.name, text=self.text)
        document.versions.update(reason=f"{token_name(user)} (MCP)")
        undo = [f"DELETE /documents/{document.pk}"]
        _announce(user, project.pk, self.id, document.name, undo, document_id=document.pk)
        return f'Created "{document.name}" in {project.name}.'


class Replacement(BaseModel):
    find: str = Field(
        min_length=1, description="Text that occurs exactly once in the document, copied with its Markdown"
    )
    replace: str = Field(
        description="What takes its place. Empty deletes it. To insert, repeat `find` and add to it."
    )
    reason: str = Field("", description="A few words for the user, in their language")


class SuggestEdits(ServedTool):
    """Suggest changes to a document. The user accepts or rejects each on the page, and until then the text stays as it
    is. Read the document first, and keep each edit as short as it can be. If one edit cannot be placed, none is made.
    """

    id, title, changes = "suggest_edits", "Suggest edits", True
    project: ProjectName
    document: DocumentName
    edits: list[Replacement] = Field(min_length=1, max_length=100)

    def run(self, user: User) -> str:
        project = project_named(user, self.project)
        document = find_document(user, _named(project, self.document).pk)
        edits = [Edit(each.find, each.replace, each.reason) for each in self.edits]
        if not (made := suggest_as(user=user, name=token_name(user), document=document, edits=edits)):
            return "These have been suggested already, and still wait for the user."
        undo = [f"DELETE /suggestions/{each.pk}" for each in made]
        _announce(user, project.pk, self.id, document.name, undo, document_id=document.pk)
        return f'Left {len(made)} on "{document.name}". Its text is unchanged until the user accepts them in Cocreate.'


SERVED: dict[str, type[ServedTool]] = {
    tool.id: tool
    for tool in (ListProjects, Recall, Remember, Forget, Search, ReadDocument, CreateDocument, SuggestEdits)
}
