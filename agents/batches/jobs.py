"""The job that works on a batch. Each step is saved as it ends, so a Stop or a restart loses only those under way."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from agents.batches.actions import announce_batch, halt, queue_batch
from agents.batches.models import Batch, BatchItem
from agents.batches.steps import Assignment, Save, work_of
from agents.runner import failure
from cocreate.db.threads import in_db
from cocreate.db.transactions import restartable
from cocreate.documents.actions import find_document
from cocreate.documents.editing.saving import locked
from cocreate.documents.models import Document
from cocreate.errors import DATABASE_OUT, Refusal
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.model_choice import model_named
from cocreate.llm.usage import charged_to
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR
from cocreate.token_limits import UNLIMITED, Limits, limits

Status = BatchItem.Status
# A job then hands on to another, so that a long batch does not keep a worker from other jobs.
SHIFT_SECONDS = 60
STOP_SECONDS = 0.5
MOST_AT_ONCE = 4
# With so many in a row, the fault is hardly the documents'.
MOST_FAILURES = 5


async def run_batch(batch_id: str, language: str) -> None:
    pk = UUID(batch_id)
    with translation.override(language):
        try:
            if shift := await in_db(_begin, pk):
                await shift.run()
                await in_db(_hand_on, pk)
        except (ModelError, Refusal) as error:
            await in_db(halt, pk, error=str(error))


@dataclass
class Shift:
    batch: Batch
    assignment: Assignment
    waiting: deque[UUID]
    failures: int = 0
    began: float = field(default_factory=time.monotonic)

    async def run(self) -> None:
        count = min(self.assignment.model.capabilities.calls_at_once, MOST_AT_ONCE)
        # It holds only within this job's task, and those that it starts.
        limits.set(Limits(self.batch.project_id) if self.batch.project_only else UNLIMITED)
        with charged_to(user_id=self.batch.user_id, project_id=self.batch.project_id, run_id=self.batch.pk):
            workers = {asyncio.create_task(self._work()) for _each in range(count)}
        try:
            while await in_db(self._is_wanted) and workers:
                ended, workers = await asyncio.wait(
                    workers, timeout=STOP_SECONDS, return_when=asyncio.FIRST_EXCEPTION
                )
                await asyncio.gather(*ended)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)

    def _is_wanted(self) -> bool:
        """Refuses once its user may no longer edit."""
        find_project(self.batch.user, self.batch.project_id, role=EDITOR)
        return _running(self.batch).exists()

    async def _work(self) -> None:
        while self.waiting and time.monotonic() < self.began + SHIFT_SECONDS:
            pk = self.waiting.popleft()
            try:
                if await self._step(pk):
                    self.waiting.appendleft(pk)
                self.failures = 0
            except DATABASE_OUT:
                raise
            except Exception as error:
                self.failures += 1
                if getattr(error, "fault", None) is Fault.SETUP:
                    raise
                await in_db(_fail, self.batch, pk, reason := failure(error).error)
                if self.failures >= MOST_FAILURES and self.waiting:
                    raise Refusal(reason) from error

    async def _step(self, pk: UUID) -> bool:
        """Tells whether the document needs another."""
        if not (found := await in_db(self._load, pk)):
            return False
        save = await work_of(self.batch.kind).step(self.assignment, *found)
        return await in_db(_save, self.batch, *found, save)

    def _load(self, pk: UUID) -> tuple[BatchItem, Document] | None:
        if not (item := BatchItem.objects.filter(pk=pk, batch__in=_running(self.batch)).first()):
            return None
        document = find_document(self.batch.user, item.document_id, with_bin=True)
        if document.binned:
            raise Refusal(_("The document is in the bin."))
        return item, document


def _running(batch: Batch) -> QuerySet[Batch]:
    return Batch.objects.filter(
        pk=batch.pk, status=Batch.Status.RUNNING, user=batch.user_id, model=batch.model
    )


def _begin(pk: UUID) -> Shift | None:
    if not (batch := Batch.objects.filter(pk=pk, status=Batch.Status.RUNNING).first()):
        return None
    project = find_project(batch.user, batch.project_id, role=EDITOR)
    assignment = Assignment(batch.user, project, model_named(batch.model), batch.instruction)
    # Its imports are slow the first time, and must not hold up the jobs' loop.
    work_of(batch.kind)
    return Shift(
        batch, assignment, deque(batch.items.filter(status=Status.WAITING).values_list("pk", flat=True))
    )


@restartable
def _save(batch: Batch, read: BatchItem, document: Document, save: Save) -> bool:
    is_running = _running(batch).select_for_update(no_key=True).first()
    if not (is_running and (item := batch.items.filter(pk=read.pk, steps=read.steps).first())):
        return False
    save(item, locked(document))
    item.steps += 1
    if item.progress >= 1:
        item.status, item.state = Status.DONE, {}
    item.save()
    announce_batch(batch)
    return item.status == Status.WAITING


def _fail(batch: Batch, pk: UUID, error: str) -> None:
    BatchItem.objects.filter(pk=pk, batch__in=_running(batch)).update(status=Status.FAILED, error=error)
    announce_batch(batch)


@restartable
def _hand_on(pk: UUID) -> None:
    for batch in Batch.objects.select_for_update(no_key=True).filter(pk=pk, status=Batch.Status.RUNNING):
        if batch.items.filter(status=Status.WAITING).exists():
            queue_batch(pk)
        else:
            halt(pk, status=Batch.Status.DONE)
