"""The job that works on a batch. Each step is saved as it ends, so a Stop or a restart loses only those under way."""

import time
from collections import deque
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from agents.batches.actions import announce_batch, end_batch, queue_batch
from agents.batches.models import Batch, BatchItem
from agents.batches.steps import BatchContext, Save, module_of
from agents.runner import failure
from cocreate.db.threads import in_db, run_while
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
JOB_SECONDS = 60
MOST_AT_ONCE = 4
# With so many in a row, the fault is hardly the documents'.
MOST_FAILURES = 5


async def run_batch(batch_id: str, language: str) -> None:
    pk = UUID(batch_id)
    with translation.override(language):
        try:
            if job := await in_db(_begin, pk):
                await job.run()
                await in_db(_continue_or_end, pk)
        except (ModelError, Refusal) as error:
            await in_db(end_batch, pk, error=str(error))


@dataclass
class BatchJob:
    batch: Batch
    context: BatchContext
    waiting: deque[UUID]
    failures: int = 0
    began: float = field(default_factory=time.monotonic)

    async def run(self) -> None:
        count = min(self.context.model.capabilities.calls_at_once, MOST_AT_ONCE)
        # It holds only within this job's task, and those that it starts.
        limits.set(Limits(self.batch.project_id) if self.batch.project_only else UNLIMITED)
        with charged_to(user_id=self.batch.user_id, project_id=self.batch.project_id, run_id=self.batch.pk):
            await run_while(self._is_wanted, (self._work() for _each in range(count)))

    def _is_wanted(self) -> bool:
        """Refuses once its user may no longer edit."""
        find_project(self.batch.user, self.batch.project_id, role=EDITOR)
        return _running(self.batch).exists()

    async def _work(self) -> None:
        while self.waiting and time.monotonic() < self.began + JOB_SECONDS:
            pk = self.waiting.popleft()
            try:
                if await self._step(pk):
                    self.waiting.appendleft(pk)
                self.failures = 0
            except DATABASE_OUT:
                raise
            except Exception as error:
                if getattr(error, "fault", None) is Fault.SETUP:
                    raise
                is_first = await in_db(_fail, self.batch, pk, reason := failure(error).error)
                # Or the same few documents would stop the batch at each Resume, before it came to the rest.
                self.failures += is_first and not isinstance(error, Refusal)
                if self.failures >= MOST_FAILURES and self.waiting:
                    raise Refusal(reason) from error

    async def _step(self, pk: UUID) -> bool:
        """Tells whether the document needs another."""
        if not (found := await in_db(self._load, pk)):
            return False
        save = await module_of(self.batch.kind).step(self.context, *found)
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


def _begin(pk: UUID) -> BatchJob | None:
    if not (batch := Batch.objects.filter(pk=pk, status=Batch.Status.RUNNING).first()):
        return None
    project = find_project(batch.user, batch.project_id, role=EDITOR)
    context = BatchContext(batch.user, project, model_named(batch.model), batch.instruction)
    # Its imports are slow the first time, and must not hold up the jobs' loop.
    module_of(batch.kind)
    return BatchJob(
        batch, context, deque(batch.items.filter(status=Status.WAITING).values_list("pk", flat=True))
    )


@restartable
def _save(batch: Batch, read: BatchItem, document: Document, save: Save) -> bool:
    is_running = _running(batch).select_for_update(no_key=True).first()
    if not (is_running and (item := batch.items.filter(pk=read.pk, steps=read.steps).first())):
        return False
    save(item, locked(document))
    item.steps, item.error = item.steps + 1, ""
    if item.progress >= 1:
        item.status, item.state = Status.DONE, {}
    item.save()
    announce_batch(batch)
    return item.status == Status.WAITING


def _fail(batch: Batch, pk: UUID, error: str) -> bool:
    """Tells whether this step has failed for the first time."""
    item = BatchItem.objects.filter(pk=pk, batch__in=_running(batch))
    is_first = item.filter(error="").exists()
    item.update(status=Status.FAILED, error=error)
    announce_batch(batch)
    return is_first


@restartable
def _continue_or_end(pk: UUID) -> None:
    for batch in Batch.objects.select_for_update(no_key=True).filter(pk=pk, status=Batch.Status.RUNNING):
        if batch.items.filter(status=Status.WAITING).exists():
            queue_batch(pk)
        else:
            end_batch(pk, status=Batch.Status.DONE)
