"""Streaming a draft onto the page, in parts if it is long, and saving it if the model finishes."""

import math
import time
from dataclasses import asdict, replace

from django.utils.translation import gettext as _
from langchain_core.messages import AnyMessage, HumanMessage

from agents.graph.state import State
from agents.prompting.assembly import prompt_for
from agents.prompting.guidance_choice import guidance_for
from agents.prompting.source_context import Excerpts
from agents.prompting.system_message import system_message
from agents.prompting.transcript import before_open_calls, with_last_words
from agents.prompting.untrusted_content import sources_among
from agents.research.source_list import with_sources_listed
from agents.research.sources import sources_in
from agents.turns.context import Turn
from agents.writing.draft_markers import DraftFilter
from agents.writing.research_material import room_for_sources
from agents.writing.source_material import SourceChanges, language_sample, plan_text
from agents.writing.write_request import WriteRequest
from cocreate.conversations.requests import WriteAll
from cocreate.db.threads import in_db
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.drafts import finish_draft
from cocreate.documents.editing.splicing import continued, fitted, unwrapped
from cocreate.documents.models import LANGUAGES, Document, Draft
from cocreate.documents.planning.briefs import follow_outline
from cocreate.llm.calls import Request, ask, too_long
from cocreate.llm.errors import ModelError
from cocreate.llm.tokens import estimate, estimate_messages, head, pages, tail
from cocreate.text.plain import join_sentences
from cocreate.text.prompts import prompt
from memory.recall import as_lines

# For the task's own wording, the document index and a little of the conversation.
OVERHEAD = 700


def _surroundings(turn: Turn) -> int:
    """The tokens shown on each side of a passage."""
    return min(turn.model.window // 32, 2000)


def _plan(turn: Turn, write_request: WriteRequest, document: Document) -> str:
    plan = plan_text(document, turn.model, whole=write_request.with_sources)
    return f"{plan}\n\n{write_request.changes}".strip() if write_request.changes else plan


def ends_as_suggestions(turn: Turn, document: Document) -> bool:
    """Not the first text of another document than the open one, nor any under Write all, which needs it for the next."""
    is_open = document.pk == turn.request.document_id and not isinstance(turn.request, WriteAll)
    return turn.request.as_suggestions and (is_open or not document.is_empty)


def start_draft(
    turn: Turn,
    state: State,
    write_request: WriteRequest,
    *,
    document: Document,
    span: tuple[int, int] | None = None,
    source: str | None = None,
    reason: str = "",
    new_language: str = "",
    update: SourceChanges | None = None,
) -> Draft:
    """A draft for a range of the document, by default all of it, made from that range or from `source`."""
    if write_request.with_sources and not update:
        follow_outline(document)
    # Now, since what it is made from may change while it is being written.
    is_derived = write_request.with_sources or source is not None
    basis = document.present_basis() if is_derived and document.is_empty else {}
    if update:
        basis, write_request = (
            update.basis,
            replace(write_request, is_update=True, changes=update.changes, unseen=update.unseen),
        )
    start, end = span or (0, len(document.text))
    source = document.text[start:end] if source is None else source
    fixed = estimate_messages([system_message(state, tools=False)]) + 2 * estimate(write_request.instruction)
    fixed += estimate(_plan(turn, write_request, document))
    fixed += room_for_sources(turn) if sources_in(turn.project).exists() else 0
    room = turn.model.window - fixed - OVERHEAD - 2 * _surroundings(turn)
    largest = int(
        min(turn.model.output_limit / write_request.answer_room, room / (1 + write_request.answer_room))
    )
    if largest < 50:
        raise too_long(turn.model)
    return Draft.objects.create(
        user=turn.user,
        document=document,
        run_id=turn.run.pk,
        mode=turn.mode,
        as_suggestions=ends_as_suggestions(turn, document),
        order=asdict(write_request),
        basis=basis,
        reason=reason or write_request.instruction,
        new_language=new_language,
        base_text=document.text,
        start=start,
        end=end,
        sources=pages(source, largest) or [""],
    )


async def write_draft(turn: Turn, state: State, draft: Draft, excerpts: Excerpts) -> tuple[Document, str]:
    """Write the parts that are left, and give the model's remarks on them too.

    Afterwards `draft.hold` says if it went on offer instead of being saved.
    """
    write_request = WriteRequest(**draft.order)
    stream = DraftStream(
        turn, draft, await in_db(_place_in_phase, turn, draft) if isinstance(turn.request, WriteAll) else ""
    )
    turn.broadcast.observer.draft_began(draft)
    stream.show("".join(draft.finished))
    remarks: list[str] = []
    while len(draft.finished) < len(draft.sources):
        draft.streamed = len(stream.text)
        await turn.write(lambda: draft.save(update_fields=["finished", "tail", "streamed"]))
        stream.begin_part()
        text, said = await _write_part(turn, state, draft, write_request, stream, excerpts)
        remarks += [each for each in said if each not in remarks]
        draft.finished, draft.tail = [*draft.finished, text], ""
    hold = await guidance_for(turn.model).reason_to_hold(turn, state, draft, write_request)
    written, listed = draft.text, await in_db(_with_sources_listed, turn, state, draft, excerpts)
    if listed != written:
        if _is_whole(draft) and listed.startswith(written.rstrip()):
            stream.show(listed.removeprefix(written.rstrip()))
        # The list can lie outside the draft's range.
        draft.start, draft.end = 0, len(draft.base_text)
        draft.sources, draft.finished = [draft.base_text], [listed]

    def finish() -> Document:
        draft.save(update_fields=["start", "end", "sources", "finished", "tail"])
        return finish_draft(draft=draft, author=turn.author, hold=hold)

    return await turn.write(finish), "\n\n".join(remarks)


def _place_in_phase(turn: Turn, draft: Draft) -> str:
    documents = documents_in(turn.project).filter(phase=draft.document.phase_id)
    figures = {"number": documents.exclude(digest="").count() + 1, "count": documents.count()}
    return _("Writing document %(number)d of %(count)d.") % figures


def _is_whole(draft: Draft) -> bool:
    return (draft.start, draft.end) == (0, len(draft.base_text))


def _with_sources_listed(turn: Turn, state: State, draft: Draft, excerpts: Excerpts) -> str:
    if draft.document.is_code:
        return draft.text
    return with_sources_listed(
        turn.project,
        draft.text,
        # A new document can be made from another's text.
        before=draft.base_text or "".join(draft.sources),
        read={each["number"] for each in [*sources_among(state["_messages"]), *excerpts.sources]},
        heading=guidance_for(turn.model).sources_heading(draft.text),
        is_whole=_is_whole(draft),
    )


class DraftStream:
    """A draft's events, with a note on how far a long one has come."""

    def __init__(self, turn: Turn, draft: Draft, note: str) -> None:
        self.turn, self.draft, self.note = turn, draft, note
        self._shown: list[str] = []
        # How many of those pieces came before the model's present answer.
        self._settled = 0
        self._began = time.monotonic(), len(draft.finished)

    @property
    def text(self) -> str:
        return "".join(self._shown)

    def show(self, text: str) -> None:
        self._shown.append(text)
        self._emit(text=text)

    def take_back(self) -> None:
        """All that has been shown of the present answer."""
        del self._shown[self._settled :]
        self._emit(text=self.text, replace=True)

    def _emit(self, **fields: object) -> None:
        place = {"document_id": str(self.draft.document_id), "start": self.draft.start, "end": self.draft.end}
        self.turn.broadcast.emit("draft", **place, note=self.note, **fields)

    def begin_part(self) -> None:
        done, left = len(self.draft.finished), self.draft.sources[len(self.draft.finished) :]
        if len(self.draft.sources) > 1:
            figures = {
                "part": done + 1,
                "parts": len(self.draft.sources),
                "tokens": round(estimate("".join(left)), -2),
            }
            self.note = _("Part %(part)d of %(parts)d. About %(tokens)d tokens are still to write.") % figures
            if timed := done - self._began[1]:
                minutes = math.ceil((time.monotonic() - self._began[0]) / timed * len(left) / 60)
                wait = _("That is about %(minutes)d min.") % {"minutes": minutes}
                self.note = join_sentences(self.note, wait)
        self.show(self.draft.tail)
        self._settled = len(self._shown)


async def _write_part(
    turn: Turn,
    state: State,
    draft: Draft,
    write_request: WriteRequest,
    stream: DraftStream,
    excerpts: Excerpts,
) -> tuple[str, list[str]]:
    document, number = draft.document, len(draft.finished)
    source = draft.sources[number]
    before = draft.base_text[: draft.start] + "".join(draft.finished)
    after = "".join(draft.sources[number + 1 :]) + draft.base_text[draft.end :]
    whole = not (before + after).strip()
    around = _surroundings(turn)

    if source.strip():
        name = "rewrite" if whole else "rewrite_passage"
    else:
        name = "write" if whole else "write_here"
    guidance = guidance_for(turn.model)
    sides = {"before": tail(before, around), "after": head(after, around)}
    sample = ""
    if name == "write" and write_request.in_projects_language:
        sample = await in_db(language_sample, turn, document)
    task = alone = "" if whole else guidance.task_alone(write_request, source.strip("\n"), sides["before"])
    if not alone:
        task = prompt(
            __file__,
            name,
            name=document.name,
            instruction=write_request.instruction,
            language=guidance.language_rule(turn.run.message.content, sample),
            form=_form(turn, draft, write_request, source or before + after),
            source=source.strip("\n"),
            surroundings=prompt(__file__, "surroundings", **sides),
            **sides,
        )
        if whole and not document.is_code and (excerpts.sources or sources_among(state["_messages"])):
            task += guidance.sources_task()
        task = f"{await in_db(_plan, turn, write_request, document)}\n\n{task}".strip()
    task = f"{excerpts.text}\n\n{task}" if excerpts.text else task
    if draft.tail:
        task += "\n\n" + prompt(__file__, "continue", tail=tail(draft.tail, 3 * around))
    reserve = int(write_request.answer_room * estimate(source))
    language_of: str | None = "" if write_request.may_change_language else source or before + after
    if name == "write":
        language_of = sample or None
    narrowed = await in_db(_state_for_draft, turn, state, write_request, draft)
    if alone:
        task += guidance.language_hint(language_of or "")
        messages: list[AnyMessage] = [system_message(narrowed, tools=False), HumanMessage(task)]
    else:
        context = await in_db(
            prompt_for,
            turn.run.conversation,
            turn.model,
            narrowed,
            task=task,
            writes=document,
            reserve=reserve,
            language_of=language_of,
        )
        messages = context.messages
    text, remarks = await _ask_for_text(turn, messages, stream, source)

    text = unwrapped(continued(draft.tail, text), source, is_code=document.is_code)
    if name == "write_here":
        text = guidance.new_part(text, sides["before"])
    if not (source + text).strip():
        problem = _("The model wrote no text, so “%(name)s” is unchanged.") % {"name": document.name}
        raise ModelError(join_sentences(problem, *remarks))
    if text.rstrip() == text:
        stream.show(source[len(source.rstrip()) :])
    return fitted(text, source=source, before=before, after=after, is_code=document.is_code), remarks


async def _ask_for_text(
    turn: Turn, messages: list[AnyMessage], stream: DraftStream, source: str
) -> tuple[str, list[str]]:
    """The text for the page, and the remarks for the chat."""
    request = Request(messages, on_text=stream.show, on_progress=turn.show_progress)
    if not (markers := guidance_for(turn.model).markers(messages)):
        return (await ask(turn.model, request)).text, []
    marked = with_last_words(messages, markers.rule)
    with DraftFilter(markers, source, show=stream.show, take_back=stream.take_back).streaming() as feed:
        answer = await ask(turn.model, replace(request, messages=marked, on_text=feed))
    return markers.split(answer.text)


def _form(turn: Turn, draft: Draft, write_request: WriteRequest, sample: str) -> str:
    if draft.document.is_code:
        language = draft.new_language or draft.document.language
        return "source code" if language == "other" else f"{LANGUAGES[language]} source code"
    if write_request.may_change_language or not sample.strip():
        return "Markdown"
    language = guidance_for(turn.model).language_name(sample)
    return f"Markdown, in {language} unless the instruction asks for a translation"


def _state_for_draft(turn: Turn, state: State, write_request: WriteRequest, draft: Draft) -> State:
    """The task shows the text to work on, so the context must not show that document a second time."""
    document, history = draft.document, before_open_calls(state["_messages"])
    if not write_request.with_history:
        history = [next(message for message in reversed(history) if isinstance(message, HumanMessage))]
    else:
        history = guidance_for(turn.model).history(history, document)
    artifact = state.get("artifact")
    in_task = [document, *(document.sources if write_request.with_sources else [])]
    is_copy = document.is_empty and any(map(str.strip, draft.sources))
    is_source = is_copy or (artifact and artifact["id"] in [str(each.pk) for each in in_task])
    binding = as_lines(memory for memory in turn.memories or [] if memory.binds(document))
    return {
        **state,
        "_messages": history,
        # “Write all” gives a recap of the text that it has just written.
        "artifact": None
        if is_source or write_request.may_change_language or isinstance(turn.request, WriteAll)
        else artifact,
        "memory_context": binding if write_request.with_memories and turn.memories is not None else None,
    }
