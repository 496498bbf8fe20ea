"""The graph's runtime context: what every node and tool knows of its turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet

from cocreate.accounts.models import User
from cocreate.conversations.models import Run
from cocreate.conversations.requests import TurnRequest
from cocreate.conversations.run_events import Broadcast
from cocreate.conversations.runs import under_lease
from cocreate.db.threads import in_db
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.attachments import attachments_for
from cocreate.documents.models import Attachment
from cocreate.llm.chat_model import Model
from cocreate.llm.request import Progress
from cocreate.projects.models import Project
from memory.recall import Recalled
from modes.models import AgentMode

T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    run: Run
    request: TurnRequest
    model: Model
    broadcast: Broadcast
    # What the run was given. None if memory is paused.
    memories: Sequence[Recalled] | None = None
    # The documents and personas that the run has created.
    made: set[UUID] = field(default_factory=set)

    @property
    def user(self) -> User:
        return self.run.conversation.user

    @property
    def project(self) -> Project:
        return self.run.conversation.project

    @property
    def mode(self) -> AgentMode:
        return self.run.conversation.mode

    @property
    def author(self) -> Author:
        return Author(self.user, self.mode, self.run.pk)

    @property
    def files(self) -> QuerySet[Attachment]:
        """The attachments and reference files that may be read from here."""
        return attachments_for(self.project, self.mode, self.run.conversation_id)

    async def write(self, change: Callable[[], T]) -> T:
        """Make a change in the database, unless the run has been ended meanwhile."""
        return await in_db(under_lease, self.run, change)

    def show_progress(self, progress: Progress) -> None:
        self.broadcast.emit("progress", text=progress.text, fraction=progress.fraction)
