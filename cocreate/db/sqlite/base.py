"""Django's SQLite backend, with a pool. Each request has a thread of its own, and a new connection reads the whole schema."""

import sqlite3
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from django.db.backends.sqlite3 import base

MOST_IDLE = 4

# By the file's name.
_idle: defaultdict[str, deque[sqlite3.Connection]] = defaultdict(lambda: deque(maxlen=MOST_IDLE))


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            return _idle[str(self.settings_dict["NAME"])].pop()
        return super().get_new_connection(conn_params)

    def _close(self) -> None:
        if self.connection.in_transaction or self.errors_occurred:
            self.connection.close()
        else:
            _idle[str(self.settings_dict["NAME"])].append(self.connection)
