"""Keeping an export for a short while, so that its owner can pick from it without sending it twice.

What is kept is only the conversations as they were read, each as one file of a zip.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from ninja import Field, Schema

from cocreate.accounts.models import User
from cocreate.celery import app
from cocreate.conversation_import.export_files import Problem, conversations_in
from cocreate.conversation_import.formats.chat import Chat
from cocreate.conversation_import.formats.values import line_of
from cocreate.conversation_import.importing import MOST_LISTED, conversation_id_of
from cocreate.conversation_import.models import KEPT_FOR, KeptUpload
from cocreate.db.rows import find
from cocreate.errors import NotFound
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project


class Listed(Schema):
    id: str = Field(description="Its id in the export.")
    title: str = Field(description="Or, if it has none, how it begins.")
    updated_at: datetime
    messages: int
    documents: int
    imported: bool = Field(description="Whether you have it in this project already.")


class Contents(Schema):
    id: UUID
    expires_at: datetime
    conversations: list[Listed] = Field(description="The newest first.")
    unreadable: list[Problem]


def keep_upload(*, user: User, project: Project, file: IO[bytes], name: str) -> Contents:
    """It takes the place of the user's earlier one in the project."""
    here = set(project.conversations.filter(user=user).values_list("pk", flat=True))
    listed: dict[str, Listed] = {}
    problems: list[Problem] = []
    with TemporaryFile() as kept:
        with ZipFile(kept, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for found in conversations_in(file, name):
                if isinstance(found, Problem):
                    problems.append(found)
                elif found.id not in listed:
                    archive.writestr(_member(found.id), found.model_dump_json())
                    is_here = conversation_id_of(user, project, found.product, found.id) in here
                    listed[found.id] = _listed(found, imported=is_here)
        member = find(project.memberships.all(), user=user)
        KeptUpload.objects.filter(member=member).delete()
        # The row comes first, so that no file is ever without one for the sweep to find.
        upload = KeptUpload.objects.create(member=member)
        default_storage.save(upload.file_name, File(kept))
    if not KeptUpload.objects.filter(pk=upload.pk).exists():
        default_storage.delete(upload.file_name)
    return Contents(
        id=upload.pk,
        expires_at=upload.expires_at,
        conversations=sorted(listed.values(), key=lambda each: each.updated_at, reverse=True),
        unreadable=problems[:MOST_LISTED],
    )


def _member(id: str) -> str:
    return id.encode(errors="replace").hex()


def _listed(chat: Chat, *, imported: bool) -> Listed:
    opening = next((line_of(each.text)[:80] for each in chat.messages if each.text), "")
    return Listed(
        id=chat.id,
        title=chat.title or opening or _("Untitled"),
        updated_at=chat.updated_at,
        messages=len(chat.messages),
        documents=len(chat.documents),
        imported=imported,
    )


def find_upload(user: User, upload_id: UUID) -> KeptUpload:
    own = KeptUpload.objects.filter(member__user=user, member__project__in=projects_of(user))
    upload = (
        own.filter(pk=upload_id, created_at__gt=timezone.now() - KEPT_FOR).select_related("member").first()
    )
    if upload is None:
        raise _gone()
    return upload


def _gone() -> NotFound:
    return NotFound(_("That upload is no longer kept. Choose the file again."))


def kept_conversations(upload: KeptUpload, ids: Iterable[str] | None) -> Iterator[Chat]:
    """Those of the `ids` that it has, or else all."""
    if not default_storage.exists(upload.file_name):
        raise _gone()
    with default_storage.open(upload.file_name) as file, ZipFile(file) as archive:
        wanted = None if ids is None else set(map(_member, ids))
        for name in archive.namelist():
            if wanted is None or name in wanted:
                yield Chat.model_validate_json(archive.read(name))


def delete_file(instance: KeptUpload, **signal: Any) -> None:
    """Receives `post_delete`, since an upload also goes with a membership."""
    transaction.on_commit(partial(default_storage.delete, instance.file_name), robust=True)


@app.task
def sweep() -> None:
    if (expired := KeptUpload.objects.filter(created_at__lte=timezone.now() - KEPT_FOR)).exists():
        expired.delete()
