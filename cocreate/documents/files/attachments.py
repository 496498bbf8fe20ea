"""Files that the agent may read but never changes: attachments, shared or private, and a mode's reference files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find, find_optional
from cocreate.db.transactions import slow
from cocreate.documents.actions import unused_name
from cocreate.documents.citations.references import keep_attachment_reference, release_references
from cocreate.documents.files.images import add_image, bytes_of
from cocreate.documents.files.names import PICTURES, split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.actions import text_of
from cocreate.documents.models import Attachment, Image
from cocreate.errors import Refusal
from cocreate.projects.actions import announce_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce, user_group
from modes.actions import check_may_edit, modes_of
from modes.models import AgentMode

if TYPE_CHECKING:
    from cocreate.conversations.models import Conversation


def own_conversation(user: User, project: Project, conversation_id: UUID | None) -> "Conversation | None":
    return find_optional(project.conversations.filter(user=user), conversation_id)


def attachments_in(project: Project, conversation_id: UUID | None) -> QuerySet[Attachment]:
    """The project's, and those that are private to the conversation."""
    private = Q(conversation=conversation_id) if conversation_id else Q()
    return Attachment.objects.filter(Q(project=project) | private)


def attachments_for(project: Project, mode: AgentMode, conversation_id: UUID | None) -> QuerySet[Attachment]:
    """All that the agent may read."""
    return attachments_in(project, conversation_id) | Attachment.objects.filter(mode=mode)


def attachments_of(user: User, projects: Iterable[Project]) -> QuerySet[Attachment]:
    """The projects', and those that are private to the user's conversations there."""
    private = Q(conversation__user=user, conversation__project__in=projects)
    return Attachment.objects.filter(Q(project__in=projects) | private)


def find_attachment(user: User, attachment_id: UUID) -> Attachment:
    reference_files = Attachment.objects.filter(mode__in=modes_of(user))
    return find(attachments_of(user, projects_of(user)) | reference_files, pk=attachment_id)


def _is_picture(upload: Upload) -> bool:
    return split_name(upload.name)[1] in PICTURES


@slow
def _converted(upload: Upload) -> tuple[str, list[str]]:
    return text_of(upload)


def attach(*, project: Project, upload: Upload, conversation: "Conversation | None" = None) -> Attachment:
    """With a conversation, it is private to that, and goes when that goes."""
    attachment = Attachment(project=None if conversation else project, conversation=conversation)
    if _is_picture(upload):
        attachment.image = add_image(
            project=project, upload=upload, conversation_id=attachment.conversation_id
        )
    else:
        attachment.text, attachment.warnings = _converted(upload)
    return _saved(attachment, upload, among=attachments_in(project, attachment.conversation_id))


@contextmanager
def attaching(conversation: "Conversation", uploads: Iterable[Upload]) -> Iterator[list[Attachment]]:
    """For a transaction that may yet fail or restart, since a rollback removes no image's file."""
    attached = []
    try:
        # Pictures last, or each restart to convert a file would store them again.
        for upload in sorted(uploads, key=_is_picture):
            attached.append(attach(project=conversation.project, upload=upload, conversation=conversation))
        yield attached
    except BaseException:
        for image in filter(None, (each.image for each in attached)):
            image.file.delete(save=False)
        raise


def add_reference_file(*, user: User, mode: AgentMode, upload: Upload) -> Attachment:
    check_may_edit(user, mode)
    if _is_picture(upload):
        raise upload.refusal(
            _("“%(name)s” is an image, and a mode's reference files are text. Attach it to a message.")
        )
    attachment = Attachment(mode=mode)
    attachment.text, attachment.warnings = _converted(upload)
    return _saved(attachment, upload, among=mode.reference_files.all())


@transaction.atomic
def _saved(attachment: Attachment, upload: Upload, *, among: QuerySet[Attachment]) -> Attachment:
    name = " ".join(upload.name.split())[-180:].strip() or _("Untitled")
    attachment.name = unused_name(name, among.values_list("name", flat=True))
    attachment.save()
    keep_attachment_reference(attachment)
    _announce(attachment)
    return attachment


def _announce(attachment: Attachment) -> None:
    if conversation := attachment.conversation:
        announce(
            user_group(conversation.user_id), {"type": "conversation", "conversation_id": conversation.pk}
        )
    elif attachment.project_id:
        announce_project(attachment.project_id)


@transaction.atomic
def move_attachment(*, user: User, attachment: Attachment, conversation_id: UUID | None) -> Attachment:
    """From a conversation to another of the user's there, or with none to the project, for good."""
    old = attachment.conversation
    if not (project := old.project if old else attachment.project):
        raise Refusal(
            _("“%(name)s” is a mode's reference file, and stays with it.") % {"name": attachment.name}
        )
    require_role(user, project.pk, EDITOR)
    if conversation_id and not old:
        raise Refusal(_("“%(name)s” is shared with the project already.") % {"name": attachment.name})
    new = own_conversation(user, project, conversation_id)
    attachment.project, attachment.conversation = None if new else project, new
    others = attachments_in(project, conversation_id).exclude(pk=attachment.pk)
    attachment.name = unused_name(attachment.name, others.values_list("name", flat=True))
    attachment.save(update_fields=["project", "conversation", "name"])
    keep_attachment_reference(attachment)
    if attachment.image_id:
        Image.objects.filter(pk=attachment.image_id).update(project=attachment.project, conversation=new)
    _announce(attachment)
    return attachment


def copy_attachments(old: "Conversation", new: "Conversation") -> dict[str, str]:
    """Gives each copy's id by its original's."""
    ids = {}
    for each in old.attachments.all():
        upload = each.image and Upload(each.name, bytes_of(each.image))
        image = add_image(project=new.project, upload=upload, conversation_id=new.pk) if upload else None
        ids[str(each.pk)] = str(new.attachments.create(name=each.name, text=each.text, image=image).pk)
    return ids


@transaction.atomic
def remove_attachment(*, user: User, attachment: Attachment) -> None:
    if attachment.mode:
        check_may_edit(user, attachment.mode)
    if attachment.project_id:
        require_role(user, attachment.project_id, EDITOR)
    delete_attachment(attachment)


@transaction.atomic
def delete_attachment(attachment: Attachment) -> None:
    release_references(attachment.references.all())
    attachment.delete()
    if attachment.image:
        attachment.image.delete()
    _announce(attachment)
