"""What a server leaves in its data folder, so that a command can tell whether it runs, and where."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


def server_lock(folder: Path, *, seconds: float = 0) -> FileLock:
    """On one machine, the server holds it for as long as it runs."""
    return FileLock(folder / "server.lock", timeout=seconds)


def remember_address(folder: Path, address: str) -> None:
    with suppress(OSError):
        (folder / "address").write_text(address)


def last_address(folder: Path) -> str:
    """Where the server listens, or last did. Empty if it never has."""
    path = folder / "address"
    return path.read_text() if path.exists() else ""


def running_address(folder: Path) -> str:
    """Empty while the server is stopped, since another program may have its port by then."""
    with suppress(Timeout), server_lock(folder):
        return ""
    return last_address(folder)
