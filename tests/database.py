"""The tests' database, which is migrated seldom and reset after each test."""

import hashlib
import os
import shutil
from unittest import mock

from django.db import connection, transaction
from django.test import TransactionTestCase
from tenacity import retry, stop_after_attempt

from tests.processes import ROOT

CONSTANT_TABLES = {"auth_permission", "django_content_type"}
# What decides the tables and rows of a new database.
SOURCES = [
    "constraints.txt",
    *(f"{package}/**/migrations/*.py" for package in ("agents", "cocreate", "memory")),
    "cocreate/db/revisions.py",
    "cocreate/project_templates/**/*",
    "modes/**/*",
]


def saved_copy():
    """Where a new SQLite database of this checkout is kept between runs."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.name.encode() + path.read_bytes())
    return ROOT / "tests/__pycache__" / f"{digest.hexdigest()[:16]}.sqlite3"


def start_from_copy():
    """Tells whether there was one."""
    if connection.vendor != "sqlite" or not (copy := saved_copy()).exists():
        return False
    shutil.copy(copy, connection.settings_dict["TEST"]["NAME"])
    return True


def save_copy():
    if connection.vendor == "sqlite" and not (copy := saved_copy()).exists():
        copy.parent.mkdir(exist_ok=True)
        # Another worker must not find it half written.
        unfinished = copy.with_suffix(f".{os.getpid()}")
        connection.cursor().execute("VACUUM INTO %s", [str(unfinished)])
        unfinished.replace(copy)


def reset_to_present_rows():
    """A patch that puts today's rows back after each test. Django's flush would make them anew."""
    rows = {}
    with connection.cursor() as cursor:
        for name in set(connection.introspection.django_table_names(only_existing=True)) - CONSTANT_TABLES:
            cursor.execute(f'SELECT * FROM "{name}"')
            rows[name] = cursor.fetchall()
    filled = " UNION ALL ".join(f"SELECT '{name}' WHERE EXISTS (SELECT 1 FROM \"{name}\")" for name in rows)

    # On PostgreSQL, this can collide with a test's last request.
    @retry(stop=stop_after_attempt(3), reraise=True)
    def reset(case):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(filled)
            for (name,) in cursor.fetchall():
                cursor.execute(f'DELETE FROM "{name}"')
            for name, each in rows.items():
                if each:
                    places = ", ".join(["%s"] * len(each[0]))
                    cursor.executemany(f'INSERT INTO "{name}" VALUES ({places})', each)

    return mock.patch.object(TransactionTestCase, "_fixture_teardown", reset)
