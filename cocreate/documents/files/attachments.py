"""Files that the agent may read but never changes: a project's attachments and a mode's reference files."""

from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db import find
from cocreate.documents.actions import unused_name
from cocreate.documents.files.images import add_image
from cocreate.documents.files.importing import text_of
from cocreate.documents.files.names import split_name
from cocreate.documents.files.uploads import Upload
from cocreate.documents.models import Attachment
from cocreate.projects.actions import announce_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.transactions import slow
from modes.actions import check_may_edit, modes_of
from modes.models import AgentMode

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def attachments_for(project: Project, mode: AgentMode) -> QuerySet[Attachment]:
    return Attachment.objects.filter(Q(project=project) | Q(mode=mode))


def find_attachment(user: User, attachment_id: UUID) -> Attachment:
    own = Q(project__in=projects_of(user)) | Q(mode__in=modes_of(user))
    return find(Attachment.objects.filter(own), pk=attachment_id)


def is_picture(upload: Upload) -> bool:
    return split_name(upload.name)[1] in PICTURES


@slow
def _converted(upload: Upload) -> str:
    return text_of(upload, images=None)


def attach(*, project: Project, upload: Upload) -> Attachment:
    if is_picture(upload):
        attachment = Attachment(project=project, image=add_image(project=project, upload=upload))
    else:
        attachment = Attachment(project=project, text=_converted(upload))
    return _saved(attachment, upload, among=project.attachments.all())


def add_reference_file(*, user: User, mode: AgentMode, upload: Upload) -> Attachment:
    check_may_edit(user, mode)
    if is_picture(upload):
        raise upload.refusal(
            _("“%(name)s” is an image, and a mode's reference files are text. Attach it to a message.")
        )
    return _saved(Attachment(mode=mode, text=_converted(upload)), upload, among=mode.reference_files.all())


@transaction.atomic
def _saved(attachment: Attachment, upload: Upload, *, among: QuerySet[Attachment]) -> Attachment:
    name = " ".join(upload.name.split())[-180:].strip() or _("Untitled")
    attachment.name = unused_name(name, among.values_list("name", flat=True))
    attachment.save()
    if attachment.project_id:
        announce_project(attachment.project_id)
    return attachment


@transaction.atomic
def remove_attachment(*, user: User, attachment: Attachment) -> None:
    if attachment.mode:
        check_may_edit(user, attachment.mode)
    if attachment.project_id:
        require_role(user, attachment.project_id, EDITOR)
    attachment.delete()
    if image := attachment.image:
        image.delete()
        transaction.on_commit(lambda: image.file.delete(save=False))
    if attachment.project_id:
        announce_project(attachment.project_id)
