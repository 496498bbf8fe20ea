"""The tests' database, which is reset after each test."""

from unittest import mock

from django.db import connection, transaction
from django.test import TransactionTestCase
from tenacity import retry, stop_after_attempt

CONSTANT_TABLES = {"auth_permission", "django_content_type"}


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
