"""Opening a document for live editing, and storing what is typed in it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.prepared import prepared
from cocreate.db.rows import find
from cocreate.documents.actions import documents_of
from cocreate.documents.editing.saving import MAX_LENGTH, clean, locked
from cocreate.documents.live.encoding import BadUpdate, Update, read_update
from cocreate.documents.live.shared_text import SharedText, first_state
from cocreate.documents.live.updates import announce_update
from cocreate.documents.models import Document, DocumentUpdate
from cocreate.errors import Conflict, Forbidden, Refusal
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, OWNER, require_role
from cocreate.token_limits import reaches

# An update is applied while the document is locked. The page sends a change that is larger as text.
LARGEST_UPDATE = 1024 * 1024
MOST_PARTS = 10_000


class State(NamedTuple):
    epoch: UUID
    revision: int
    data: bytes


class Receipt(NamedTuple):
    revision: int
    # False for an update that was sent again. `revision` is then the document's newest.
    is_new: bool


@prepared
def _updates_from(document_id: UUID, revision: int) -> QuerySet[DocumentUpdate, tuple[UUID, int, Any]]:
    stored = DocumentUpdate.objects.filter(document=document_id, revision__gte=revision)
    return stored.values_list("epoch", "revision", "data")


class Replica:
    """This process's copy of a document's stored updates, which spares loading them for each key."""

    def __init__(self, document_id: UUID) -> None:
        self.document_id, self.lock = document_id, threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.epoch: UUID | None = None
        self.revision, self.shared = 0, SharedText()

    def catch_up(self) -> None:
        rows = _updates_from(self.document_id, self.revision)
        if self.epoch and not (rows and rows[0][0] == self.epoch):
            self.clear()
            return self.catch_up()
        with self.changing():
            self.shared.apply_stored(bytes(data) for _epoch, number, data in rows if number > self.revision)
        if rows:
            self.epoch, self.revision = rows[-1][:2]
        return None

    @contextmanager
    def changing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.clear()
            raise


@lru_cache(maxsize=32)
def _replica_of(document_id: UUID) -> Replica:
    return Replica(document_id)


def state_of(document: Document) -> State:
    replica = _replica_of(document.pk)
    with replica.lock:
        replica.catch_up()
        if not _agrees(replica, document):
            _seed(replica, document)
            replica.catch_up()
        assert replica.epoch
        return State(replica.epoch, replica.revision, replica.shared.state())


def _agrees(replica: Replica, document: Document) -> bool:
    """The replica is ahead while typing is pending."""
    return replica.revision > document.revision or (
        replica.revision == document.revision and str(replica.shared) == document.text
    )


@transaction.atomic
def _seed(replica: Replica, document: Document) -> None:
    """Under the document's lock, because the text would double if two servers each made a first state."""
    current = locked(document)
    replica.catch_up()
    if not _agrees(replica, current):
        current.updates.all().delete()
        current.updates.create(epoch=uuid4(), revision=current.revision, data=first_state(current.text))


def store_update(
    *, user: User, document_id: UUID, member_id: UUID | None, epoch: UUID, data: bytes
) -> Receipt:
    """Once this returns, the typing is safe. `save_typing` then takes it into the document's text."""
    replica = _replica_of(document_id)
    try:
        if len(data) > LARGEST_UPDATE:
            raise BadUpdate("it is larger than 1 MB")
        update = read_update(data, most_parts=MOST_PARTS)
        with replica.lock:
            if not replica.epoch:
                find(documents_of(user).only("pk"), pk=document_id)
                replica.catch_up()
            return _store(replica, update, user=user, member_id=member_id, epoch=epoch)
    except BadUpdate as error:
        raise Refusal(_("This update was not saved: %(cause)s.") % {"cause": error}) from error


@prepared
def _locked_with_membership(document_id: UUID, user: User) -> QuerySet[Document, tuple[UUID, str, UUID, str]]:
    documents = Document.objects.select_for_update(no_key=True, of=["self"]).order_by()
    found = documents.filter(pk=document_id, binned=False, project__memberships__user=user)
    return found.values_list(
        "project", "project__status", "project__memberships", "project__memberships__role"
    )


def _lock_for(user: User, document_id: UUID, member_id: UUID | None) -> UUID:
    """Gives the document's project. This runs for each key, so only a refusal takes more than one statement."""
    for project_id, status, member, role in _locked_with_membership(document_id, user):
        is_open = status != Project.Status.BINNED and reaches(project_id)
        if is_open and role in (OWNER, EDITOR) and member_id in (None, member):
            return project_id
    project_id = find(documents_of(user), pk=document_id, binned=False).project_id
    require_role(user, project_id, EDITOR)
    raise Forbidden(_("You were removed from this project meanwhile, so this text was not saved."))


def _store(replica: Replica, update: Update, *, user: User, member_id: UUID | None, epoch: UUID) -> Receipt:
    is_ahead = False
    try:
        with transaction.atomic():
            project_id = _lock_for(user, replica.document_id, member_id)
            replica.catch_up()
            if epoch != replica.epoch:
                raise Conflict(_("This update is for another state of the document. Fetch the state again."))
            is_ahead = True
            if (changes := replica.shared.apply_checked(update)) is not None:
                if replica.shared.size > MAX_LENGTH:
                    clean(str(replica.shared))
                replica.revision += 1
                about = {"epoch": epoch, "revision": replica.revision, "user": user, "changes": changes}
                stored = DocumentUpdate.objects.create(
                    document_id=replica.document_id, pending=True, data=update.data, **about
                )
                announce_update(project_id, stored)
    except BaseException:
        # It must never hold what the database does not.
        if is_ahead:
            replica.clear()
        raise
    return Receipt(replica.revision, is_new=changes is not None)
