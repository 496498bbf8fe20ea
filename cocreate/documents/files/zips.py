"""A zip that someone has uploaded. Nothing in it is trusted, and nothing is unpacked under a name of its own."""

import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.utils.translation import gettext as _

from cocreate.documents.files.uploads import MEGABYTE, TooLarge, Upload
from cocreate.errors import Refusal
from cocreate.text.plain import MULTI_BYTE, decode

# The list of files is read whole. This much holds some 60,000 names.
LARGEST_LIST = 8 * MEGABYTE
MOST_FILES = 100_000
MOST_INNER_ZIPS = 50
# Text packs to about a third. Past FREELY_UNPACKED, what grows more than this is taken for a bomb.
MOST_GROWTH = 100
FREELY_UNPACKED = 64 * MEGABYTE
ENCRYPTED, UTF_8 = 0x1, 0x800
# The comment of a zip of documents from Cocreate, whose files are in the order of their project.
OWN_ZIP = b"Cocreate documents"
# The file by which a whole project's archive is known.
PROJECT_MANIFEST = "cocreate-project.json"
CLIMBS = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
# What macOS, Windows and editors keep beside one's files.
HIDDEN = re.compile(r"(^|/)(\.[^/]|__MACOSX/|(Thumbs\.db|desktop\.ini)$)")
# What `zipfile` raises for a damaged file.
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class Member:
    path: str
    archive: ZipFile
    info: ZipInfo

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def size(self) -> int:
        """`zipfile` never unpacks more than this, whatever the data holds."""
        return self.info.file_size

    def open(self) -> IO[bytes]:
        return self.archive.open(self.info)

    def read(self) -> bytes:
        with self.open() as file:
            # Without a size, it would unpack up to a gigabyte before it cuts that short.
            return file.read(self.size + 1)


def is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    return start in (b"PK\x03\x04", b"PK\x05\x06")


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, SEEK_END)
    file.seek(0)
    return size


def room_for(file: IO[bytes]) -> int:
    """How many bytes a zip may unpack to."""
    return int(min(FREELY_UNPACKED + MOST_GROWTH * size_of(file), settings.LARGE_UPLOAD_SIZE))


def require_room(members: list[Member], *, most: int, name: str) -> None:
    if sum(each.size for each in members) > most:
        message = _("“%(name)s” would unpack to more than %(limit)d MB. Bring it in several parts.")
        raise TooLarge(message % {"name": name, "limit": most // MEGABYTE})


def _damaged(name: str) -> Refusal:
    message = _("“%(name)s” is a damaged zip. Perhaps its download was cut short, so download it again.")
    return Refusal(message % {"name": name})


@contextmanager
def unzipping(
    file: IO[bytes], name: str, *, inner_zips: Callable[[list[Member]], list[Member]] | None = None
) -> Iterator[list[Member]]:
    """Gives its files. `inner_zips` picks those among them whose own files take their place."""
    with ExitStack() as stack:
        try:
            room = room_for(file)
            members = _members(stack.enter_context(_opened(file, name)), name)
            inner = inner_zips(members) if inner_zips else []
            require_room(inner, most=room, name=name)
            if len(inner) > MOST_INNER_ZIPS:
                raise _too_many(name)
            members = [each for each in members if each not in inner]
            for member in inner:
                copy = stack.enter_context(TemporaryFile())
                with member.open() as packed:
                    shutil.copyfileobj(packed, copy)
                members += _members(stack.enter_context(_opened(copy, name)), name)
                if len(members) > MOST_FILES:
                    raise _too_many(name)
            yield members
        except DAMAGE as error:
            raise _damaged(name) from error


def _too_many(name: str) -> TooLarge:
    return TooLarge(_("“%(name)s” holds too many files. Bring it in several parts.") % {"name": name})


class _ShortReads:
    """A file that refuses to give `zipfile` a list of any length."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name

    def read(self, size: int = -1) -> bytes:
        if size > LARGEST_LIST:
            raise _too_many(self._name)
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _opened(file: IO[bytes], name: str) -> ZipFile:
    guarded: Any = _ShortReads(file, name)
    try:
        archive = ZipFile(guarded)
    except ValueError as error:
        raise _damaged(name) from error
    archive.fp = file
    return archive


def _members(archive: ZipFile, name: str) -> list[Member]:
    members = []
    for info, path in zip(archive.infolist(), _paths(archive.infolist()), strict=True):
        if CLIMBS.search(path):
            message = _("“%(name)s” was refused, because the path “%(path)s” in it leads out of its folder.")
            raise Refusal(message % {"name": name, "path": path[:200]})
        if not path or path.endswith("/") or HIDDEN.search(path):
            continue
        if info.flag_bits & ENCRYPTED:
            raise Upload(name, b"").locked()
        # With the others, `zipfile` cannot bound what one block unpacks to.
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            message = _("“%(name)s” is packed in an unusual way. Unpack it, and make an ordinary zip of it.")
            raise Refusal(message % {"name": name})
        if info.header_offset < 0:
            raise _damaged(name)
        members.append(Member(path, archive, info))
    return members


def _paths(infos: list[ZipInfo]) -> list[str]:
    """Unless a flag says UTF-8, names are in the code page of whoever zipped them. macOS omits the flag."""
    paths = [each.filename for each in infos]
    unflagged = [
        at
        for at, each in enumerate(infos)
        if not (each.flag_bits & UTF_8 or each.filename.isascii()) and each.filename == each.orig_filename
    ]
    if unflagged:
        names = _decoded(b"\0".join(paths[at].encode("cp437") for at in unflagged))
        for at, path in zip(unflagged, names, strict=False):
            paths[at] = path
    return [normalize("NFC", path).replace("\\", "/").removeprefix("./") for path in paths]


def _decoded(names: bytes) -> list[str]:
    # A few short names are too little to detect an encoding from, so the two strict ones come first.
    for encoding in ("utf-8", "gb2312"):
        try:
            return names.decode(encoding).split("\0")
        except UnicodeError:
            continue
    try:
        encodings = ["cp850", "cp866", *MULTI_BYTE]
        return decode(names.replace(b"\0", b"\n"), among=encodings).split("\n")
    except UnicodeError:
        return names.decode("cp437").split("\0")
