"""Zeroes the unused middle of each page of a SQLite file, while others go on reading and writing.

`secure_delete` zeroes a row where it stands. But when SQLite spreads rows over neighbouring pages, it leaves their old
bytes between a page's cell pointers and its cells: https://www.sqlite.org/fileformat.html#b_tree_pages. No statement
reaches those but VACUUM, which holds writers up for the whole file.

This must run as a process of its own. Closing the file would drop every POSIX lock that the server has on it.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import FileIO
from pathlib import Path

# By the first byte of a page of a table or an index.
HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
# Any other page begins with a page's number, whose first byte is 0 or 1 below this.
MOST_PAGES = 2**25
# SQLite keeps the page at this offset for its locks, and Windows refuses to read it.
LOCK_OFFSET = 2**30
# Writers wait for up to these two, and then have the pause.
READER_WAIT_SECONDS = 0.3
BATCH_SECONDS = 0.05
PAUSE_SECONDS = 0.12


def wipe(path: Path) -> None:
    """Raises TimeoutError while a long reader, such as a backup, still needs an earlier state of the file."""
    with path.open("r+b", buffering=0) as file, _connect(path) as writer, _connect(path) as checkpointer:
        with _file_at_rest(writer, checkpointer):
            size, count, auto_vacuum = writer.execute(
                "SELECT * FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum"
            ).fetchone()
        if auto_vacuum or count >= MOST_PAGES:
            # Here the first byte does not tell what a page is.
            writer.execute("VACUUM")
            return
        # The first page has only the schema. This needs no lock, since each page is read again before it is written.
        offsets = range(size, size * count, size)
        pages = [each for each in offsets if each != LOCK_OFFSET and _leftovers(file, each, size)]
        while pages:
            time.sleep(PAUSE_SECONDS)
            with _file_at_rest(writer, checkpointer):
                deadline = time.monotonic() + BATCH_SECONDS
                while pages and time.monotonic() < deadline:
                    if unused := _leftovers(file, pages.pop(), size):
                        file.seek(unused.start)
                        file.write(bytes(len(unused)))
                # Any commit makes the other connections drop their cached pages, which they would write back.
                (version,) = writer.execute("PRAGMA user_version").fetchone()
                writer.execute(f"PRAGMA user_version = {version}")
            os.fsync(file.fileno())


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=20, isolation_level=None))


@contextmanager
def _file_at_rest(writer: sqlite3.Connection, checkpointer: sqlite3.Connection) -> Iterator[None]:
    """With the write lock held and the whole log copied, the file is up to date, and nothing else can change it."""
    _checkpoint(checkpointer)
    with writer:
        writer.execute("BEGIN IMMEDIATE")
        deadline = time.monotonic() + READER_WAIT_SECONDS
        while not _checkpoint(checkpointer):
            if time.monotonic() > deadline:
                raise TimeoutError("A reader still needs an earlier state of the file.")
            time.sleep(0.005)
        yield


def _checkpoint(database: sqlite3.Connection) -> bool:
    """Copies the write-ahead log into the file, and tells whether that was all of it."""
    busy, logged, copied = database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and bool(logged == copied)


def _leftovers(file: FileIO, offset: int, size: int) -> range | None:
    """The place in the file of the page's unused middle, unless that is all zeros."""
    file.seek(offset)
    page = file.read(size)
    if len(page) < size or page[0] not in HEADER_SIZES:
        return None
    cells, content = struct.unpack_from(">HH", page, 3)
    start, end = HEADER_SIZES[page[0]] + 2 * cells, content or 65536
    if start < end <= size and page[start:end] != bytes(end - start):
        return range(offset + start, offset + end)
    return None


if __name__ == "__main__":
    wipe(Path(sys.argv[1]))
