"""Any table as lines of JSON, in a form that SQLite and PostgreSQL share.

The models are those of a migration state, so data of an older release is read with its own columns.
Django's serializers know only today's models, round times to milliseconds and write saved keys in the clear.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db import models
from django.db.migrations.loader import MigrationLoader
from django.utils.duration import duration_iso_string
from encrypted_fields.fields import EncryptedFieldMixin

from cocreate.operations.upgrades import Step

Table = type[models.Model]
BATCH = 100


def tables_at(steps: Iterable[Step], *, loader: MigrationLoader) -> dict[str, Table]:
    """By name, the tables that exist after these migrations."""
    state = loader.project_state([step for step in steps if step in loader.graph.nodes])
    found = state.apps.get_models(include_auto_created=True)
    return {each._meta.db_table: each for each in found if each._meta.managed and not each._meta.proxy}


def _fields(table: Table) -> dict[str, Any]:
    return {field.attname: field for field in table._meta.local_concrete_fields if not field.generated}


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def dump_table(table: Table) -> Iterator[bytes]:
    fields = _fields(table)
    secret = {name: field for name, field in fields.items() if isinstance(field, EncryptedFieldMixin)}
    for row in table._base_manager.order_by("pk").values(*fields).iterator(BATCH):
        sealed = {name: field.get_prep_value(row[name]) for name, field in secret.items()}
        yield json.dumps({**row, **sealed}, default=_as_text).encode() + b"\n"


def load_table(table: Table, lines: Iterable[bytes]) -> None:
    fields = _fields(table)
    for field in fields.values():
        # They would stamp every row with the time of the restore. The app's own models are other classes.
        field.auto_now = field.auto_now_add = False
    rows = (
        table(**{name: _from_json(fields[name], value) for name, value in json.loads(line).items()})
        for line in lines
    )
    while batch := list(islice(rows, BATCH)):
        table._base_manager.bulk_create(batch)


def _from_json(field: Any, value: object) -> Any:
    if value is None and isinstance(field, models.JSONField) and not field.null:
        return models.Value(None, models.JSONField())
    return None if value is None else field.to_python(value)


def file_names(table: Table) -> set[str]:
    """The stored files that the table's rows name."""
    columns = [name for name, field in _fields(table).items() if isinstance(field, models.FileField)]
    return {name for column in columns for name in table._base_manager.values_list(column, flat=True) if name}
