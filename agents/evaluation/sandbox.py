"""A throwaway user and project, taken through the product's own reflection and writing."""

import uuid
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents import runner
from cocreate.accounts.models import User
from cocreate.conversations import runs
from cocreate.conversations.actions import add_message, current_conversation
from cocreate.conversations.models import Message, Run
from cocreate.conversations.requests import Write
from cocreate.db.threads import in_db
from cocreate.documents.actions import create_document
from cocreate.documents.editing.versions import Author
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import require_model
from cocreate.projects.actions import create_project, projects_of
from cocreate.projects.models import Project
from memory.actions import ACTIVE, remember
from memory.models import MemoryItem
from memory.project_settings import update_settings
from memory.reflection.graph import ReflectionContext, reflection
from modes.actions import find_mode

# No person can have such a name: user names hold no spaces.
PREFIX = "memory evaluation "
ATTEMPTS = 3


@dataclass(frozen=True)
class Sandbox:
    """It queues no job, so a server that runs beside it takes no part."""

    user: User
    project: Project

    async def given(self, contents: list[str]) -> list[MemoryItem]:
        return [
            await in_db(remember, user=self.user, project=self.project, content=each) for each in contents
        ]

    async def active(self) -> list[MemoryItem]:
        return await in_db(lambda: list(self.project.memories.filter(status=ACTIVE)))

    def _message(self, mode: str, content: str, role: str = Message.Role.USER, **fields: object) -> Message:
        conversation = current_conversation(
            user=self.user, project=self.project, mode=find_mode(self.user, mode)
        )
        saved = add_message(conversation.pk, role=role, content=content, **fields)
        related = ["conversation__project__current_phase", "conversation__user", "conversation__mode"]
        return Message.objects.select_related(*related).get(pk=saved.pk)

    async def tell(self, words: str, *, reply: str = "", mode: str = "assistant") -> Message:
        """Save a turn and reflect on it. As a job would, it gives up after three attempts."""
        message = await in_db(self._message, mode, words, awaits_reflection=True)
        if reply:
            await in_db(self._message, mode, reply, Message.Role.ASSISTANT)
        context = ReflectionContext(message, await in_db(require_model, small=True))
        for attempt in range(1, ATTEMPTS + 1):
            try:
                await reflection.ainvoke({}, context=context)
                break
            except ModelError as error:
                if attempt == ATTEMPTS:
                    _stop_if_unanswered(error.fault, str(error))
        await in_db(Message.objects.filter(pk=message.pk).update, awaits_reflection=False)
        return message

    async def write(self, request: str) -> str:
        """What the Write button puts on the page. The run is stopped before its follow-up."""

        @transaction.atomic
        def begin() -> Run:
            document = create_document(project=self.project, author=Author(self.user))
            asked = Write(next="generateArtifact", document_id=document.pk, typed=request)
            return runs.create_run(message=self._message("assistant", request), request=asked)

        run = await in_db(begin)
        async with aclosing(runner.launch(run)) as events:
            async for event in events:
                if event["type"] == "tool":
                    await runner.stop(run)
        await in_db(run.refresh_from_db)
        if run.status == Run.Status.ERROR:
            _stop_if_unanswered(run.fault, run.error)
        return (await in_db(self.project.documents.get)).text.strip()


def _stop_if_unanswered(fault: str, message: str) -> None:
    """A bad answer counts against the product. A model that cannot be reached would make a false score."""
    if fault not in (Fault.CUT_OFF, Fault.GARBLED, Fault.FILTERED):
        raise ModelError(message)


@asynccontextmanager
async def open_sandbox() -> AsyncIterator[Sandbox]:
    user = await in_db(User.objects.create, username=f"{PREFIX}{uuid.uuid4().hex}", is_active=False)
    try:
        project = await in_db(create_project, user=user, name="Writing")
        await in_db(update_settings, project=project, check_drafts=False)
        yield Sandbox(user, project)
    finally:
        await in_db(_remove, user)


@transaction.atomic
def _remove(user: User) -> None:
    projects_of(user).delete()
    user.delete()


def remove_leftovers() -> None:
    """Of an evaluation that was killed."""
    old = timezone.now() - timedelta(days=1)
    for user in User.objects.filter(username__startswith=PREFIX, date_joined__lt=old):
        _remove(user)
