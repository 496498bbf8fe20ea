"""A run of the `reflection` graph. It goes through memory's queue, so that it never races the studio's."""

import asyncio
from functools import partial

from django.utils.translation import gettext as _

from agents.protocol.assistants import Found, assistant_named
from agents.protocol.inputs import Input, at_least_one
from agents.protocol.messages import id_of, take_messages
from agents.protocol.models import Thread, ThreadRun
from agents.protocol.narrator import Narrator, Work
from agents.protocol.shelves import Memories
from agents.protocol.state import keep_values, values_of
from agents.protocol.threads import conversation_for, project_for
from agents.protocol.wire import Json
from cocreate.conversations.models import Message
from cocreate.db.threads import in_db
from cocreate.errors import Conflict, Refusal
from cocreate.jobs.models import Job
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from memory.jobs import KIND, UNDER_WAY, jobs_for, queue_reflection
from memory.project_settings import is_paused, require_unpaused

POLL_SECONDS = 0.2


def remembering_for(thread: Thread, assistant: Found, configurable: Json) -> Found:
    named = configurable.get("open_canvas_assistant_id")
    return assistant_named(thread.user, str(named)) if named else assistant


def prepare_reflection(run: ThreadRun, assistant: Found, input: Input) -> Work:
    """Every turn of the agent is reflected on by itself, so only messages that the project lacks are read."""
    thread = run.thread
    assistant = remembering_for(thread, assistant, run.configurable)
    project = project_for(thread, assistant)
    require_role(thread.user, project.pk, EDITOR)
    require_unpaused(project)
    if not thread.conversation:
        at_least_one(input.messages)
    own = Message.objects.filter(conversation__project=project, conversation__user=thread.user)
    known = {id_of(row) for row in own.only("extra")}
    new = [each for each in input.messages if each.id not in known]
    if any(each.is_human for each in new):
        conversation = conversation_for(thread, assistant, shown=False)
        if is_paused(conversation):
            raise Conflict(_("Memory is paused in this conversation."))
        take_messages(conversation, Input(messages=new), run_id=run.pk)
        for row in conversation.messages.filter(extra__client__run=str(run.pk), role=Message.Role.USER):
            queue_reflection(row, due_at=None)
    jobs = jobs_for(thread.user, project.pk).filter(kind=KIND, status__in=UNDER_WAY)
    return partial(_reflect, thread, project, [job.pk for job in jobs], values_of(thread))


async def _reflect(
    thread: Thread, project: Project, jobs: list[int], values: Json, narrator: Narrator
) -> None:
    narrator.begin(values)
    narrator.open("reflect", {})
    while await in_db(_are_under_way, jobs):  # noqa: ASYNC110 (another process may run them)
        await asyncio.sleep(POLL_SECONDS)
    update = {"reflections": await in_db(Memories(thread.user, project).value)}
    values = await in_db(lambda: values_of(keep_values(thread, update)))
    narrator.close(update, values)
    narrator.end(values)


def _are_under_way(ids: list[int]) -> bool:
    jobs = Job.objects.filter(pk__in=ids)
    if ended := jobs.filter(status__in=[Job.Status.FAILED, Job.Status.PAUSED]).first():
        raise Refusal(ended.error)
    return jobs.filter(status__in=UNDER_WAY).exists()
