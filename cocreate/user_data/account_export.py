"""All of a user's data as one zip: files to read, and rows for programs."""

import json
from collections.abc import Iterable, Iterator
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import RateLimit
from cocreate.conversations.exporting import as_markdown
from cocreate.conversations.models import Message
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.exporting.writers.markdown import add_documents
from cocreate.documents.files.images import bytes_of, file_name_of
from cocreate.documents.files.names import safe_name
from cocreate.documents.models import Attachment, Draft, ExportSettings, Image, Suggestion, Version
from cocreate.projects.actions import projects_of
from memory.import_export import export_memories

# A template is given as a file.
LEFT_OUT = ("digest", "secret", "word_template")
# Each model, with the way from it to the user.
OWN_ROWS = {
    "accounts.ApiToken": "user",
    "accounts.CreatorProfile": "user",
    "accounts.WritingSample": "profile__user",
    "conversations.Conversation": "user",
    "documents.Comment": "user",
    "documents.Notification": "member__user",
    "documents.WordsWritten": "user",
    "links.Link": "maker__user",
    "llm.Usage": "user",
    "memory.MemoryChange": "owner",
    "memory.MemoryItem": "owner",
    "modes.AgentMode": "owner",
    "modes.QuickAction": "owner",
    "projects.Membership": "user",
    "socialaccount.SocialAccount": "user",
    "starters.Template": "owner",
    "starters.TemplateDocument": "template__owner",
    "starters.TemplatePhase": "template__owner",
    "projects.Invitation": "inviter",
    # What all members of their projects see.
    "documents.CitationStyle": "project__memberships__user",
    "documents.Reference": "project__memberships__user",
    "documents.Document": "project__memberships__user",
    "projects.Persona": "project__memberships__user",
    "projects.Phase": "project__memberships__user",
    "projects.Project": "memberships__user",
}


def export_account(user: User) -> IO[bytes]:
    """A temporary file, since the versions alone can outgrow the memory."""
    if settings.CONFIG.cocreate_rate_limits:
        RateLimit(f"exports {user.pk}", 10, timedelta(hours=1)).hit(
            _("You have exported your data ten times in an hour, which is the limit.")
        )
    for project_id in projects_of(user, with_bin=True).values_list("pk", flat=True):
        save_typing(project_id)
    file = TemporaryFile()  # noqa: SIM115
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        _add_files(archive, user)
        account = User.objects.filter(pk=user.pk)
        names = ["id", "username", "first_name", "last_name", "email", "date_joined", "last_login"]
        _add_rows(archive, "user", account.values(*names))
        for name, rows in _tables(user):
            fields = [each.attname for each in rows.model._meta.concrete_fields if each.name not in LEFT_OUT]
            related = getattr(rows.model, "exported_with", {})
            _add_rows(archive, name, rows.values(*fields, **related).iterator(20))
    file.seek(0)
    return file


def _add_files(archive: ZipFile, user: User) -> None:
    archive.writestr("memories.md", export_memories(user=user, project=None, format="md"))
    for number, project in enumerate(projects_of(user, with_bin=True).reverse(), 1):
        folder = f"projects/{safe_name(f'{number} {project.name}', '')}"
        add_documents(
            archive,
            project,
            documents_in(project),
            folder=f"{folder}/documents/",
            images=project.images.all(),
        )
        archive.writestr(f"{folder}/memories.md", export_memories(user=user, project=project, format="md"))
        for template in ExportSettings.objects.filter(project=project).exclude(word_template_name=""):
            archive.writestr(f"{folder}/word-template.docx", bytes(template.word_template))
    for number, conversation in enumerate(user.conversations.order_by("created_at"), 1):
        name = safe_name(f"{number} {conversation.title or conversation}", ".md")
        archive.writestr(f"conversations/{name}", as_markdown(conversation))
    for image in Image.objects.filter(conversation__user=user):
        if image.file.storage.exists(image.file.name or ""):
            archive.writestr(f"conversations/images/{file_name_of(image)}", bytes_of(image))


def _tables(user: User) -> Iterator[tuple[str, QuerySet[Any]]]:
    for label, way in {**OWN_ROWS, **settings.EXPORTED_ROWS}.items():
        model = apps.get_model(label)
        rows = model.objects.filter(**{way: user})
        # A table of which a member may read only some rows says which.
        readable_by = getattr(model, "readable_by", None)
        yield model.__name__.lower(), rows.filter(readable_by(user)) if readable_by else rows
    # These hold others' text as well, so they are not given for a project that the user has left.
    projects = projects_of(user, with_bin=True)
    typed_in = Version.co_authors.through.objects.filter(user=user).values("version")
    yield "version", Version.objects.filter(Q(user=user) | Q(pk__in=typed_in), document__project__in=projects)
    yield "draft", Draft.objects.filter(user=user, document__project__in=projects)
    yield "suggestion", Suggestion.objects.filter(user=user, document__project__in=projects)
    yield "exportsettings", ExportSettings.objects.filter(project__in=projects)
    yield "attachment", Attachment.objects.filter(Q(project__in=projects) | Q(conversation__user=user))
    yield "referencefile", Attachment.objects.filter(mode__owner=user)
    yield "message", Message.objects.filter(conversation__user=user).exclude(role=Message.Role.TOOL)


def _add_rows(archive: ZipFile, name: str, rows: Iterable[Any]) -> None:
    with archive.open(f"data/{name}.jsonl", "w", force_zip64=True) as file:
        for row in rows:
            file.write(json.dumps(row, cls=DjangoJSONEncoder, ensure_ascii=False).encode() + b"\n")
