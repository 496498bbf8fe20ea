"""Taking stored typing into its document in the background: at a pause, or in the sweep that compacts the updates."""

import asyncio
import contextvars
import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from cocreate.celery import app
from cocreate.db.threads import in_db
from cocreate.documents.editing.saving import announce_typing
from cocreate.documents.live.shared_text import SharedText, first_state
from cocreate.documents.live.updates import announce_update
from cocreate.documents.models import Document, DocumentUpdate
from cocreate.errors import DATABASE_OUT

logger = logging.getLogger(__name__)

# Typing enters the text at a pause, since keys wait while a long text is written.
SAVE_AFTER_SECONDS = 0.6
MOST_WAITS = 5
# For this long an update stays apart, so that a selection made before it can be followed.
KEPT_APART = timedelta(seconds=10)
# Each deletion leaves a trace. A state that has outgrown its text by this much is made afresh.
MOST_TIMES_THE_TEXT = 4
SMALL_STATE = 64 * 1024

# The documents that are due to be saved, and whether each has been typed in during the present wait.
_due: dict[UUID, bool] = {}
_saving: set[asyncio.Task[None]] = set()


def save_soon(document_id: UUID) -> None:
    _due[document_id] = is_waiting = document_id in _due
    if not is_waiting:
        task = asyncio.create_task(_save(document_id), context=contextvars.Context())
        _saving.add(task)
        task.add_done_callback(_saving.discard)


async def _save(document_id: UUID) -> None:
    for _wait in range(MOST_WAITS):
        await asyncio.sleep(SAVE_AFTER_SECONDS)
        if not _due[document_id]:
            break
        _due[document_id] = False
    del _due[document_id]
    try:
        await in_db(announce_typing, document_id)
    except DATABASE_OUT as error:
        logger.warning("Typing is stored, and waits for the sweep to enter its document: %r", error)


@app.task
def sweep() -> None:
    """Also saves the typing that a stopped server left pending."""
    old = timezone.now() - KEPT_APART
    updates = DocumentUpdate.objects.filter(changes__isnull=False, created_at__lte=old)
    for document_id in set(updates.values_list("document", flat=True)):
        announce_typing(document_id)
        compact(document_id, until=old)


def compact(document_id: UUID, *, until: datetime) -> None:
    """Joins the updates into one, from which deleted text is gone."""
    updates = DocumentUpdate.objects.filter(document=document_id)
    last = updates.filter(pending=False, created_at__lte=until).last()
    joined = updates.filter(epoch=last.epoch, revision__lte=last.revision) if last else updates.none()
    stored = [bytes(data) for data in joined.values_list("data", flat=True)]
    if not last or len(stored) < 2:
        return
    state, fresh = _joined(stored)
    with transaction.atomic():
        documents = Document.objects.select_for_update(no_key=True).only("project")
        document = documents.filter(pk=document_id).first()
        # Every worker sweeps.
        if not document or joined.count() != len(stored):
            return
        joined.delete()
        if fresh and not updates.exists():
            last.epoch, state = uuid4(), fresh
        last.pk, last.user, last.changes, last.data = None, None, None, state
        last.save()
        # Also for a page that has missed the last update, and so cannot know that it has.
        announce_update(document.project_id, last)


def _joined(stored: Sequence[bytes]) -> tuple[bytes, bytes | None]:
    """The state, and a fresh one if that is due."""
    shared = SharedText(stored)
    state, fresh = shared.state(), first_state(str(shared))
    return state, fresh if len(state) > max(MOST_TIMES_THE_TEXT * len(fresh), SMALL_STATE) else None
