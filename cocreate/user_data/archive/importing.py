"""Making a new project from an archive. It has no member until it is whole, so nobody sees a part of it."""

from collections.abc import Iterator
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from itertools import count
from time import sleep
from typing import IO, Any, NamedTuple
from uuid import UUID

from django.core.files.base import ContentFile
from django.db import IntegrityError, transaction
from django.db.models import CASCADE, F, Model
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.inserts import Insert
from cocreate.db.rows import next_number
from cocreate.db.transactions import PAUSE_SECONDS, deleting, in_batches
from cocreate.documents.files.images import NewImages, file_name_of
from cocreate.documents.files.uploads import MAX_BYTES, MEGABYTE, Upload
from cocreate.documents.files.zips import PROJECT_MANIFEST, Member, is_zip, require_room, room_for, unzipping
from cocreate.documents.models import Document, Image, Version
from cocreate.errors import Refusal
from cocreate.jobs import queue
from cocreate.projects.actions import create_project
from cocreate.projects.models import Membership, Project
from cocreate.user_data.archive.checks import ImportState, Skipped
from cocreate.user_data.archive.column_values import may_be_missing, value_for
from cocreate.user_data.archive.tables import FORMAT, TABLES, Table
from cocreate.user_data.deletion import delete_projects
from cocreate.web.api_input import parse_json
from memory.models import MemoryChange, MemoryItem
from memory.secret_check import secrets_among

LONGEST_LINE = 32 * MEGABYTE
MOST_ROWS = 500_000
# In one transaction.
BATCH_ROWS, BATCH_BYTES = 2000, 4 * MEGABYTE
# Many versions of a short text pack far better than other files do.
FURTHER_ROOM = 192 * MEGABYTE


Later = list[tuple[Any, UUID]]


class ForwardKey(NamedTuple):
    """A foreign key to a row that may come later in the archive."""

    table: type[Model]
    pk: Any
    column: Any
    target: UUID


def import_project(*, user: User, file: IO[bytes], name: str) -> tuple[Project, list[str]]:
    """All or nothing. The importer is its only member. Also gives the warnings."""
    if not is_zip(file):
        raise _not_an_archive(name)
    room = room_for(file) + FURTHER_ROOM
    with unzipping(file, name) as found:
        members = _from_manifest(found, name)
        require_room(found, most=room, name=name)
        with transaction.atomic():
            project = create_project(user=user, name=_("Untitled"))
            project.memberships.all().delete()
            # If this server stops halfway, the job takes away what was made.
            ids = {"project_ids": [str(project.pk)], "user_ids": []}
            later = timezone.now() + timedelta(hours=6)
            job = queue.enqueue(kind="deletion", lane=f"import:{project.pk}", arguments=ids, due_at=later)
        loader = _Loader(ImportState(user, project), members, name)
        try:
            loader.load()
            with transaction.atomic():
                Membership.objects.create(project=project, user=user, role=Membership.Role.OWNER)
                job.delete()
        except Exception:
            delete_projects([project])
            job.delete()
            raise
    project.refresh_from_db()
    return project, list(dict.fromkeys(loader.state.warnings))[:100]


def _not_an_archive(name: str) -> Refusal:
    message = _(
        "“%(name)s” is not the archive of a project. In the other studio, choose Export the whole project."
    )
    return Refusal(message % {"name": name})


def _from_manifest(members: list[Member], name: str) -> dict[str, Member]:
    """By their paths from the manifest's folder, since macOS unpacks a download and zips it in a folder."""
    manifest = next((each for each in members if each.name == PROJECT_MANIFEST), None)
    if manifest is None or manifest.size > MEGABYTE:
        raise _not_an_archive(name)
    try:
        format = parse_json(manifest.read())["format"]
        is_newer = format > FORMAT
    except (ValueError, LookupError, TypeError) as error:
        raise _not_an_archive(name) from error
    if is_newer:
        message = _(
            "“%(name)s” was made by a newer Cocreate, in format %(format)s. Upgrade this studio first."
        )
        raise Refusal(message % {"name": name, "format": format})
    folder = manifest.path.removesuffix(PROJECT_MANIFEST)
    by_path = {each.path.removeprefix(folder): each for each in members if each.path.startswith(folder)}
    if TABLES[0].path not in by_path:
        raise _not_an_archive(name)
    return by_path


class _Loader:
    def __init__(self, state: ImportState, members: dict[str, Member], name: str) -> None:
        self.state, self.members, self.name = state, members, name
        self.forward_keys: list[ForwardKey] = []
        self.numbers = count(1)

    def load(self) -> None:
        for table in TABLES:
            if member := self.members.get(table.path):
                self._load(table, member)
        known = {table.path for table in TABLES}
        for path, member in self.members.items():
            if path.startswith("data/") and path not in known and member.size:
                message = _("This Cocreate does not know “%(name)s”, and left it out.")
                self.state.warnings.append(message % {"name": member.name})
        try:
            TopologicalSorter(self.state.sources).prepare()
        except CycleError as error:
            raise self._faulty("", _("Its documents build on each other in a circle.")) from error
        in_batches(self._setting_forward_keys())
        in_batches(self._finishing_documents())
        self._finish_memories()
        for upload in self.state.uploads:
            try:
                upload()
            except Refusal as refusal:
                self.state.warnings.append(str(refusal))

    def _faulty(self, place: str, cause: object) -> Refusal:
        message = _("“%(name)s” is damaged, so nothing was imported. %(cause)s")
        return Refusal(message % {"name": self.name, "cause": f"{place}: {cause}" if place else cause})

    def _load(self, table: Table, member: Member) -> None:
        batch: list[Model] = []
        size, columns = 0, table.columns
        with member.open() as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
                try:
                    if next(self.numbers) > MOST_ROWS:
                        raise Refusal(_("It has more than %(most)d rows.") % {"most": MOST_ROWS})
                    if line.strip():
                        batch += self._row(table, columns, parse_json(line))
                except Skipped as reason:
                    self.state.warnings.append(str(reason))
                except (ValueError, Refusal) as error:
                    raise self._faulty(f"{member.name}:{number}", error) from error
                size += len(line)
                if len(batch) >= BATCH_ROWS or size > BATCH_BYTES:
                    self._store(table, batch)
                    batch, size = [], 0
                    sleep(PAUSE_SECONDS)
        self._store(table, batch)

    def _store(self, table: Table, rows: list[Model]) -> None:
        insert = Insert(table.model, rows)
        try:
            with transaction.atomic():
                insert.run()
        except IntegrityError as error:
            raise self._faulty(table.path, _("A row is there twice, or lacks a value.")) from error

    def _row(self, table: Table, columns: list[Any], given: object) -> list[Model]:
        """Nothing, if it has been stored in another way."""
        if not isinstance(given, dict):
            raise ValueError(_("A row must be an object."))
        state = self.state
        values, later = self._values(table, columns, given)
        row: Any = table.model(**values)
        if table.check:
            table.check(row, state)
        if isinstance(row, Project):
            row.pk = state.project.pk
            Project.objects.filter(pk=row.pk).update(name=row.name, word_goal=row.word_goal)
        elif isinstance(row, Image):
            self._store_image(row, self.members.get(f"images/{given['id']}"))
        self.forward_keys += [ForwardKey(table.model, row.pk, column, target) for column, target in later]
        state.taken.add((table.model, row.pk))
        return [] if isinstance(row, Project | Image) else [row]

    def _values(
        self, table: Table, columns: list[Any], given: dict[str, Any]
    ) -> tuple[dict[str, Any], Later]:
        """With this studio's ids. A key to a row that has not come yet is left empty, and is given apart."""
        state, values, later = self.state, {}, []
        for column in columns:
            if column.name not in given and may_be_missing(column):
                continue
            value = value_for(column, given.get(column.name), table.shapes.get(column.name))
            if column.related_model is Project:
                value = state.project.pk
            elif value and (column.primary_key or column.is_relation):
                value = state.id_for(value)
                if column.is_relation and not state.has(column.related_model, value):
                    if not column.null or column.remote_field.on_delete is CASCADE:
                        raise Skipped(_("Some rows name what is not in the archive, and were left out."))
                    later.append((column, value))
                    value = None
            values[column.attname] = value
        return values, later

    def _store_image(self, image: Image, member: Member | None) -> None:
        """The row comes first, so that a failed import finds every file to delete."""
        try:
            if not member or member.size > MAX_BYTES or self.state.has(Image, image.pk):
                raise Refusal("")
            data = member.read()
            image.content_type = NewImages(self.state.project).add(Upload(member.name, data)).content_type
        except Refusal as refusal:
            warning = _("A picture is missing from the archive or damaged, and was left out.")
            raise Skipped(warning) from refusal
        image.file.name = image.file.field.generate_filename(image, file_name_of(image))
        Insert(Image, [image]).run()
        image.file.storage.save(image.file.name, ContentFile(data))

    def _setting_forward_keys(self) -> Iterator[object]:
        for table, pk, column, target in self.forward_keys:
            if self.state.has(column.related_model, target) and target != pk:
                yield table._base_manager.filter(pk=pk).update(**{column.attname: target})

    def _finishing_documents(self) -> Iterator[object]:
        """Each is as up to date with its sources as it was, and its newest version is its text."""
        state = self.state
        for pk, known in state.documents.items():
            if known["digest"] and (digests := known["basis"]["digests"]):
                moved = {
                    str(state.id_for(id)): state.new_digests.get(old, old) for id, old in digests.items()
                }
                yield Document.objects.filter(pk=pk).update(basis={**known["basis"], "digests": moved})
            number, digest = known["newest"]
            if digest != known["digest"]:
                text = state.text_of(pk)
                yield Version.objects.create(document_id=pk, number=number + 1, text=text, user=state.user)

    def _finish_memories(self) -> None:
        memories = MemoryItem.objects.filter(project=self.state.project)
        history = MemoryChange.objects.filter(memory__project=self.state.project)
        said = {*memories.values_list("content", flat=True), *history.values_list("content", flat=True)}
        if secrets := secrets_among(sorted(said), user=self.state.user):
            for rows in (memories, history):
                in_batches(deleting(rows.filter(content__in=secrets)))
            self.state.warnings.append(_("Memories that hold a password or a key were left out."))
        # A memory's last change must say how it stands.
        stands = ("content", "status", "project_id", "owner_id", "binds_only", "private")
        last = {row[0]: row[1:] for row in history.values_list("memory", *stands)}
        changes = [
            MemoryChange(
                memory_id=pk,
                action=MemoryChange.Action.EDITED if pk in last else MemoryChange.Action.ADDED,
                **dict(zip(stands, values, strict=True)),
            )
            for pk, *values in memories.values_list("pk", *stands)
            if last.get(pk) != tuple(values)
        ]
        insert = Insert(MemoryChange, changes)
        with transaction.atomic():
            memories.update(sequence=F("sequence") + next_number(MemoryItem.objects.all(), "sequence"))
            insert.run()
