"""Having the whole panel read a document."""

import asyncio
from collections.abc import Sequence

from django.utils.translation import gettext as _

from agents.prompting.system_message import profile_text
from agents.review.critique import Critique
from agents.review.judges import Judge
from agents.review.judging import Submission, counts_note, paragraphs, read
from agents.review.models import Report
from agents.review.reports import Verdict, save_report
from agents.small_model import review as guided
from agents.turns.context import Turn
from agents.turns.snapshot import snapshot_for
from cocreate.db.threads import in_db
from cocreate.documents.editing.saving import locked
from cocreate.documents.models import Document, Version
from cocreate.errors import Refusal
from cocreate.llm.errors import ModelError
from cocreate.llm.request import Progress
from cocreate.text.prompts import prompt
from memory.recall import Recalled, as_lines


def _sealed_version(document: Document) -> Version:
    current = locked(document)
    version = current.versions.first()
    if version is None or current.is_empty:
        raise Refusal(_("“%(name)s” has no text to review yet.") % {"name": document.name})
    version.sealed = True
    version.save(update_fields=["sealed"])
    return version


def _memories_for_judges(turn: Turn, document: Document) -> list[Recalled]:
    # A judge may cite what it was told, and a shared project's reports are for all members.
    is_alone = turn.project.memberships.count() == 1
    # An earlier verdict would sway the new one.
    return [
        memory
        for memory in turn.memories or []
        if memory.binds(document) and not memory.is_view and (memory.is_shared or is_alone)
    ]


def _background(turn: Turn, memories: Sequence[Recalled]) -> str:
    return paragraphs(
        prompt(__file__, "panel"),
        profile_text(snapshot_for(turn.run.conversation).profile, turn.model.window),
        prompt(__file__, "wishes", wishes=as_lines(memories)) if memories else "",
    ).strip()


async def review(turn: Turn, document: Document, judges: Sequence[Judge]) -> Report:
    """A judge that fails is named in the report. Only if all do is there none."""
    version = await turn.write(lambda: _sealed_version(document))
    memories = await in_db(_memories_for_judges, turn, document)
    counts = await asyncio.to_thread(counts_note, turn.model, version.text)
    background = await in_db(_background, turn, memories)
    submission = Submission(turn.model, document.name, document.brief, version.text, counts, background)
    reading = guided.read if turn.model.capabilities.needs_guidance else read
    slots = asyncio.Semaphore(turn.model.capabilities.calls_at_once)
    finished: list[Judge] = []
    failures: list[ModelError] = []

    def show_progress() -> None:
        figures = {"done": len(finished), "all": len(judges)}
        turn.show_progress(
            Progress(
                _("The panel is reading: %(done)d of %(all)d done") % figures, len(finished) / len(judges)
            )
        )

    async def verdict_of(judge: Judge) -> Verdict:
        async with slots:
            try:
                verdict = Verdict(judge, await reading(submission, judge))
            except ModelError as error:
                failures.append(error)
                verdict = Verdict(judge, Critique([]), error=str(error))
        finished.append(judge)
        show_progress()
        return verdict

    show_progress()
    async with asyncio.TaskGroup() as group:
        readings = [group.create_task(verdict_of(judge)) for judge in judges]
    if len(failures) == len(judges):
        raise failures[0]
    verdicts = [each.result() for each in readings]
    private_to = None if all(memory.is_shared for memory in memories) else turn.user.pk
    return await turn.write(
        lambda: save_report(version, verdicts, model=str(turn.model), private_to=private_to)
    )
