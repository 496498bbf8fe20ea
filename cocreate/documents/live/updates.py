"""A document's stored Yjs updates, as far as saving a text has to do with them."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from cocreate.db.transactions import slow_for_each
from cocreate.documents.live.shared_text import SharedText
from cocreate.documents.models import Document, DocumentUpdate
from cocreate.server.events import announce
from cocreate.text.diff import Change, moved

# A socket closes on a message over 1 MiB. Larger updates than this go over HTTP.
LARGEST_ON_SOCKET = 64 * 1024


def live_group(project_id: UUID) -> str:
    return f"live.{project_id}"


def announce_update(project_id: UUID, update: DocumentUpdate, *, run_id: UUID | None = None) -> None:
    """Whoever gets one without its data, or finds that it has missed one, fetches the whole state."""
    is_relayed = update.changes is not None and len(update.data) <= LARGEST_ON_SOCKET
    event = {
        "type": "update",
        "document_id": update.document_id,
        "epoch": update.epoch,
        "revision": update.revision,
        "update": b64encode(update.data).decode() if is_relayed else None,
        "span": [update.changes[0][0], update.changes[-1][1]] if update.changes else None,
        "typed": update.pending,
        "written_by": run_id,
    }
    announce(live_group(project_id), event)


def share_text(document: Document, text: str, *, run_id: UUID | None) -> None:
    """For a locked document whose next revision is to have `text`, which was not typed on the page."""
    share_texts([(document, text, None)], run_id=run_id)


def share_texts(
    texts: Sequence[tuple[Document, str, Sequence[Change] | None]], *, run_id: UUID | None
) -> None:
    stored, epochs = defaultdict(list), dict[UUID, UUID]()
    rows = DocumentUpdate.objects.filter(document__in=[document for document, *_new in texts])
    for pk, epoch, data in rows.values_list("document", "epoch", "data"):
        stored[pk].append(bytes(data))
        epochs.setdefault(pk, epoch)
    if not (live := [each for each in texts if each[0].pk in stored]):
        return
    updates, results = [], _updates_between([(stored[each.pk], each.text, *new) for each, *new in live])
    for (document, *_new), made in zip(live, results, strict=True):
        if made:
            about = {"document": document, "epoch": epochs[document.pk], "revision": document.revision + 1}
            updates.append(DocumentUpdate(data=made[0], changes=made[1], **about))
            announce_update(document.project_id, updates[-1], run_id=run_id)
        else:
            # The text is the record, and the state is made from it again.
            document.updates.all().delete()
    DocumentUpdate.objects.bulk_create(updates)


@slow_for_each
def _updates_between(
    stored: Sequence[bytes], old: str, new: str, edits: Sequence[Change] | None
) -> tuple[bytes, list[Change]] | None:
    shared = SharedText(stored)
    return shared.change_to(new, edits) if str(shared) == old else None


def moved_since(document: Document, revision: int, start: int, end: int) -> int | None:
    """Where a passage of a recent revision starts now. None if it was changed, or that cannot be known."""
    since = document.updates.filter(revision__gt=revision, revision__lte=document.revision)
    steps = list(since.filter(changes__isnull=False).values_list("changes", flat=True))
    if len(steps) != document.revision - revision:
        return None
    for step in steps:
        if (now := moved(start, end, (Change(*each) for each in step or []))) is None:
            return None
        start, end = now, now + end - start
    return start
