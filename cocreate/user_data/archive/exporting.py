"""A whole project as one zip, which another studio can import."""

import json
from base64 import b64encode
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import RateLimit
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.files.images import bytes_of
from cocreate.documents.files.zips import PROJECT_MANIFEST
from cocreate.documents.models import Image
from cocreate.projects.models import Project
from cocreate.user_data.archive.tables import FORMAT, TABLES, Table


def export_project(*, user: User, project: Project, private: bool) -> IO[bytes]:
    """A temporary file, since the versions alone can outgrow the memory."""
    if settings.CONFIG.cocreate_rate_limits:
        RateLimit(f"archives {user.pk}", 30, timedelta(hours=1)).hit(
            _("You have exported 30 whole projects in an hour, which is the limit.")
        )
    save_typing(project.pk)
    file = TemporaryFile()  # noqa: SIM115
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        manifest = {"format": FORMAT, "name": project.name, "made_at": timezone.now().isoformat()}
        archive.writestr(PROJECT_MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=1))
        for table in TABLES:
            _add_rows(archive, table, project, user if private else None)
        for image in Image.objects.filter(project=project):
            if image.file.storage.exists(image.file.name or ""):
                archive.writestr(f"images/{image.pk}", bytes_of(image), ZIP_STORED)
    file.seek(0)
    return file


def _add_rows(archive: ZipFile, table: Table, project: Project, user: User | None) -> None:
    rows: Any = table.model._base_manager.filter(table.only(user), **{table.project: project.pk})
    rows = rows.select_related(*table.related) if table.related else rows
    columns = table.columns
    with archive.open(table.path, "w", force_zip64=True) as file:
        for row in rows.order_by(*table.order).iterator(10):
            values = {each.name: getattr(row, each.attname) for each in columns}
            values |= table.rewritten(row, user) if table.rewritten else {}
            file.write(json.dumps(values, default=_as_text, ensure_ascii=False).encode() + b"\n")


def _as_text(value: object) -> str:
    """Django's encoder would cut times to milliseconds, and so lose the order of rows that were made together."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
