from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.conversations.run_events import Broadcast
from cocreate.conversations.runs import fenced
from cocreate.db.threads import in_db
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.attachments import attachments_for
from cocreate.documents.models import Attachment
from cocreate.llm.chat_model import Model
from cocreate.llm.request import Progress
from cocreate.projects.models import Project
from memory.recall import Lines
from modes.models import AgentMode

T = TypeVar("T")


@dataclass(frozen=True)
class Viewpoint:
    """Who is working on what, in which mode and with which model: all that a prompt depends on."""

    user: User
    project: Project
    mode: AgentMode
    model: Model

    @property
    def conversation_id(self) -> UUID | None:
        return None

    @property
    def files(self) -> QuerySet[Attachment]:
        """The attachments and reference files that may be read from here."""
        return attachments_for(self.project, self.mode, self.conversation_id)


@dataclass(frozen=True)
class Turn(Viewpoint):
    """What nodes and tools find in LangGraph's runtime context."""

    run: Run
    broadcast: Broadcast
    # What the run was given. None if memory is paused.
    memories: Lines | None = None
    # The documents and personas that the run has created.
    made: set[UUID] = field(default_factory=set)

    @property
    def conversation_id(self) -> UUID:
        return self.run.conversation_id

    @property
    def author(self) -> Author:
        return Author(self.user, self.mode, self.run.pk)

    async def write(self, change: Callable[[], T]) -> T:
        """Make a change in the database, unless the run has been ended meanwhile."""
        return await in_db(fenced, self.run, change)

    def show_progress(self, progress: Progress) -> None:
        self.broadcast.emit("progress", text=progress.text, fraction=progress.fraction)
