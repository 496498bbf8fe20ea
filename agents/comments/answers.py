"""Answering a comment that names a mode.

Every member reads the answer, so it is no turn of a conversation: its prompt holds only what they all can see.
"""

import asyncio
import time
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db import transaction
from django.utils import translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage, HumanMessage
from pydantic import BaseModel

from agents.prompting.guidance_choice import guidance_for
from agents.prompting.system_message import system_keys, system_message
from agents.prompting.tags import tagged
from agents.runner import failure
from agents.turns.snapshot import Profile, Snapshot
from cocreate.accounts.models import User
from cocreate.conversations.runs import count_turn
from cocreate.db.threads import in_db
from cocreate.documents.actions import find_document
from cocreate.documents.editing.saving import locked
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.comments import MAX_LENGTH, update_answer
from cocreate.documents.feedback.own_suggestions import save_suggestion
from cocreate.documents.feedback.suggestions import Edit, suggest
from cocreate.documents.models import Comment, Document, Suggestion
from cocreate.errors import Refusal
from cocreate.llm.builtin import shared_engine
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import model_named
from cocreate.llm.request import Progress, Request
from cocreate.llm.structured import ask_for_json, garbled, object_schema, one_of
from cocreate.llm.tokens import estimate, estimate_messages, head, tail
from cocreate.llm.usage import charged_to
from cocreate.projects.roles import may_edit
from cocreate.text.plain import storable
from cocreate.text.prompts import prompt
from cocreate.web.template_tags import plain
from memory.recall import as_lines, load_memories, within_budget
from modes.models import AgentMode

Status = Comment.Status
PROGRESS_SECONDS = 2
SCHEMA = object_schema(
    answer={"type": "string"}, suggestion=one_of(["none", "rewrite", "cut"]), new_passage={"type": "string"}
)


class Answer(BaseModel):
    answer: str
    suggestion: Literal["none", "rewrite", "cut"] | None = None
    new_passage: str | None = None


@dataclass(frozen=True)
class Question:
    asker: User
    mode: AgentMode
    document: Document
    model: Model
    messages: list[AnyMessage]
    # Empty if the model is not shown all of it, or it has been deleted.
    passage: str


async def answer_comment(comment_id: str, language: str) -> None:
    """The job. A failure goes into the thread, where the asker can try again."""
    pk = UUID(comment_id)
    with translation.override(language):
        try:
            if question := await in_db(_question, pk):
                await in_db(_post, pk, question, await _ask(pk, question))
        except Exception as error:
            await in_db(update_answer, pk, status=Status.FAILED, note=failure(error).error)


async def _ask(pk: UUID, question: Question) -> Answer:
    notes: list[asyncio.Future[object]] = []
    noted_at = 0.0

    def note(progress: Progress) -> None:
        nonlocal noted_at
        if time.monotonic() > noted_at + PROGRESS_SECONDS:
            noted_at = time.monotonic()
            notes.append(asyncio.ensure_future(in_db(update_answer, pk, note=progress.text)))

    payer = charged_to(user_id=question.asker.pk, project_id=question.document.project_id, run_id=pk)
    with shared_engine.replying(question.model), payer:
        request = Request(question.messages, on_progress=note)
        answer = await ask_for_json(question.model, request, shape=Answer, schema=SCHEMA)
    await asyncio.gather(*notes, return_exceptions=True)
    return answer


def _question(pk: UUID) -> Question | None:
    """None if the answer is no longer wanted."""
    waiting = Comment.objects.filter(pk=pk, status=Status.WAITING).first()
    if not waiting:
        return None
    asker, mode = waiting.user, waiting.mode
    if not (asker and mode):
        raise Refusal(_("No such %(thing)s.") % {"thing": _("mode") if asker else _("user")})
    document = find_document(asker, waiting.document_id)
    # Together, since typing moves the thread's place in the text.
    with transaction.atomic():
        document, thread = locked(document), waiting.opening
    count_turn(asker.pk)
    model = model_named(mode.model)
    said = [thread, *thread.replies.filter(number__lt=waiting.number).exclude(text="").order_by("number")]
    asking = next((each for each in reversed(said) if each.user == asker and not each.status), thread)
    earlier = "\n".join(f"{each.byline}: {each.text}" for each in said if each.number < asking.number)
    passage = document.text[thread.start : thread.end]
    shown = head(passage or thread.quote, model.window // 6)

    system = _system_message(asker, mode, document, model)
    task = prompt(
        __file__,
        "answer",
        name=document.name,
        passage=tagged("passage", shown, note="" if passage else "since deleted"),
        thread=earlier and tagged("comments", tail(earlier, model.window // 8), note="earlier in the thread"),
        asker=asking.byline,
        question=tagged("comments", head(asking.text, model.window // 8)),
    )
    guidance = guidance_for(model)
    task += guidance.language_hint(asking.text)
    room = model.prompt_room - estimate_messages([system]) - estimate(task + shown) - 100
    context = _context(document, thread, guidance.room_around_passage(room))
    messages: list[AnyMessage] = [system, HumanMessage(f"{context}\n\n{task}")]
    return Question(asker, mode, document, model, messages, passage if shown == passage else "")


def _system_message(asker: User, mode: AgentMode, document: Document, model: Model) -> AnyMessage:
    project = document.project
    known, voice = load_memories(asker, project), project.creator_profile
    memories = [each for each in (known.foremost if known else []) if each.is_shared and each.binds(document)]
    shared = Snapshot(
        project.name,
        reference_files=list(mode.reference_files.values_list("name", "text")),
        # Without its writing samples, which only their writer's agent sees.
        profile=Profile(voice.voice, voice.audience, voice.avoid, voice.description, [voice.sample])
        if voice
        else None,
    )
    lines = as_lines(within_budget(memories, model))
    state = system_keys(shared, model, identity=mode.system_prompt, persona_id=None, memories=lines)
    return system_message(state, tools=False)


def _context(document: Document, thread: Comment, room: int) -> str:
    """The whole document if it fits, else what is around the passage."""
    brief = document.brief and tagged("brief", head(document.brief, room // 6))
    room -= estimate(brief + document.project.name + document.name)
    text, note = document.text, ""
    if estimate(text) > room:
        before = tail(text[: thread.start], room // 2)
        text, note = before + head(text[thread.start :], room - estimate(before)), "excerpt"
    parts = [
        f"Project: {document.project.name}",
        brief,
        tagged("document", text, name=document.name, note=note),
    ]
    return tagged("context", "\n".join(filter(None, parts)))


@transaction.atomic
def _post(pk: UUID, question: Question, answer: Answer) -> None:
    current = locked(find_document(question.asker, question.document.pk))
    waiting = current.comments.filter(pk=pk, status=Status.WAITING).first()
    if not waiting:
        return
    text, thread, suggestion = storable(answer.answer), waiting.opening, None
    old, wording = question.passage, storable(answer.new_passage or "")
    new = {"cut": "", "rewrite": old.replace(old.strip(), wording or old.strip())}.get(
        answer.suggestion or "", old
    )
    if new != old and old and current.text[thread.start : thread.end] == old:
        suggestion = _suggest(question, Edit(old, new, Truncator(plain(text)).chars(200), thread.start))
    elif answer.suggestion == "rewrite" and wording not in ("", old.strip()):
        text += "\n\n" + _("Proposed: %(fix)s") % {"fix": wording}
    if not (text := text.strip() or (_("Suggested change") if suggestion else "")):
        raise garbled()
    update_answer(pk, status=Status.ANSWERED, text=text[:MAX_LENGTH], note="", suggestion=suggestion)


def _suggest(question: Question, edit: Edit) -> Suggestion:
    asker, document = question.asker, question.document
    if may_edit(asker, document.project_id):
        return suggest(document=document, edits=[edit], author=Author(asker, question.mode))[0]
    # As the viewer's own, or they could put words into editors' prompts by having one rejected.
    start, reason = edit.start or 0, f"{question.mode}: {edit.reason}"
    return save_suggestion(
        user=asker, document=document, start=start, old=edit.find, new=edit.replace, reason=reason
    )
