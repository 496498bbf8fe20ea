"""A zip of Markdown files and their pictures, as Obsidian, Notion and Cocreate itself make them."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import IO
from unicodedata import normalize
from urllib.parse import quote, unquote

from django.utils.translation import gettext as _

from cocreate.db.transactions import BATCH_SECONDS, PAUSE_SECONDS
from cocreate.documents.actions import documents_in, unused_name
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.editing.versions import Author
from cocreate.documents.files.images import NewImages, url_of
from cocreate.documents.files.names import PICTURES, PROSE, document_name, language_of, split_name
from cocreate.documents.files.uploads import MAX_BYTES, MEGABYTE, TooLarge, Upload, require_size
from cocreate.documents.files.zips import (
    DAMAGE,
    OWN_ZIP,
    PROJECT_MANIFEST,
    Member,
    require_room,
    room_for,
    unzipping,
)
from cocreate.documents.importing.actions import add_imported
from cocreate.documents.models import Document
from cocreate.errors import Refusal
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.text.numerals import value_of
from cocreate.text.plain import clean_text

MOST_DOCUMENTS = 2000
# Of one document. They are held in memory until it is stored.
MOST_PICTURE_BYTES = 8 * MAX_BYTES
MOST_WARNINGS, MOST_COUNTED = 20, 100_000
MOST_NAMESAKES = 100
NOTION_ID = re.compile(r" [0-9a-f]{32}$")
NUMBER = re.compile(r"([0-9]{1,18}|(?<=第)[零〇一二两三四五六七八九十百千]{1,12})")
# Code comes first, so that what looks like a picture or a link in it is left alone.
PICTURE_OR_LINK = re.compile(
    r"^[ \t>]{0,40}+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:^[ \t>]{0,40}+(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,2}+)[^\n]{1,1000}?(?P=ticks)|\\."
    r"|(?P<embeds>!)?\[\[(?P<wiki>[^\[\]\n]{1,500}+)\]\](?!\()"
    r"|(?:!\[(?P<alt>(?>(?:[^\[\]\\\n]|\\.|\[[^\[\]\n]{0,200}+\]){0,1000})))?\]\( *+"
    r"(?:<(?P<angled>[^<>\n]{1,2000}+)>|(?P<bare>(?>(?:[^()\n\"]|\([^()\n]{0,200}+\)){1,2000})))"
    r"(?P<title> *+\"[^\"\n]{0,500}+\")? *+\)"
    r"|<img\b[^<>]{0,500}?\bsrc=[\"'](?P<src>[^\"'<>]{1,2000}+)[\"'][^<>]{0,500}+>"
    r"|^(?P<label> {0,3}\[[^\[\]^\n]{1,200}+\]: *+)(?P<defined>\S{1,2000}+)",
    re.MULTILINE,
)
NOT_IN_ADDRESS = re.compile(r"[^\w.-]")
ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]+:|//|/api/v1/images/")


def import_notes(
    *, project: Project, author: Author, file: IO[bytes], name: str
) -> tuple[list[Document], list[str]]:
    """A file that cannot be read is left out with a warning. Each document is committed by itself."""
    room = room_for(file)
    with unzipping(file, name, inner_zips=_inner_zips) as members:
        _refuse_other_exports(members, name)
        is_own = any(each.archive.comment == OWN_ZIP for each in members[:1])
        notes = [each for each in members if _is_note(each) or (is_own and "/" not in each.path)]
        if not notes:
            raise Refusal(_("“%(name)s” holds no Markdown or text files.") % {"name": name})
        if len(notes) > MOST_DOCUMENTS:
            message = _("“%(name)s” holds more than %(most)d documents. Bring it in several parts.")
            raise TooLarge(message % {"name": name, "most": MOST_DOCUMENTS})
        require_room(members, most=room, name=name)
        notes = notes if is_own else sorted(notes, key=_sort_key)
        importer = _NotesImporter(project, members, notes)
        made = [importer.add(each, author) for each in _with_pauses(notes)]
    documents, warnings = list(filter(None, made)), list(importer.warnings)
    if not documents:
        message = _("Nothing could be imported from “%(name)s”. %(cause)s")
        raise Refusal(message % {"name": name, "cause": warnings[0]})
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS:] = [_("There are %(count)d more.") % {"count": len(warnings) - MOST_WARNINGS}]
    used = {each.path for each in notes} | importer.used
    return documents, [*warnings, *_left_out([each for each in members if each.path not in used])]


def _with_pauses(notes: list[Member]) -> Iterator[Member]:
    """Transactions that follow each other without a gap would keep SQLite's other writers waiting."""
    since = time.monotonic()
    for note in notes:
        if time.monotonic() - since > BATCH_SECONDS:
            time.sleep(PAUSE_SECONDS)
            since = time.monotonic()
        yield note


def _is_note(member: Member) -> bool:
    extension = split_name(member.name)[1]
    return bool(extension) and extension in PROSE


def _inner_zips(members: list[Member]) -> list[Member]:
    """Notion's download is a zip of its parts."""
    zips = [each for each in members if each.name.lower().endswith(".zip")]
    return [] if any(map(_is_note, members)) else zips


def _refuse_other_exports(members: list[Member], name: str) -> None:
    paths = {each.path for each in members}
    if PROJECT_MANIFEST in paths:
        message = _("“%(name)s” is a whole project. Import it on the page that lists your projects.")
        raise Refusal(message % {"name": name})
    if {"conversations.json", "conversations-000.json"} & paths:
        message = _("“%(name)s” is an export of conversations. Choose Import conversations for it.")
        raise Refusal(message % {"name": name})


def _left_out(members: list[Member]) -> Iterator[str]:
    pictures = [each.name for each in members if split_name(each.name)[1] in PICTURES]
    others = [each.name for each in members if split_name(each.name)[1] not in PICTURES]
    for names, message in (
        (pictures, _("Pictures that no document shows were left out (%(count)d): %(names)s")),
        (others, _("Files that are not Markdown or text were left out (%(count)d): %(names)s")),
    ):
        if names:
            shown = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
            yield message % {"count": len(names), "names": shown}


def _title(name: str) -> str:
    return NOTION_ID.sub("", name)


def _sort_key(member: Member) -> list[list[str | int]]:
    """Chapter 2 before chapter 10, and a page before the folder of its subpages."""
    parts = [*member.path.split("/")[:-1], split_name(member.name)[0]]
    pieces = (NUMBER.split(_title(part).casefold()) for part in parts)
    return [[value_of(piece) if at % 2 else piece for at, piece in enumerate(each)] for each in pieces]


def _path_key(path: str) -> str:
    """Windows and macOS find a file whatever its case."""
    return normalize("NFC", path).casefold()


class _NotesImporter:
    def __init__(self, project: Project, members: list[Member], notes: list[Member]) -> None:
        self.project = project
        # By each note's path. They are chosen first, since a note may link to a later one.
        self.names: dict[str, str] = {}
        taken = list(documents_in(project).values_list("name", flat=True))
        for note in notes:
            stem, extension = split_name(note.name)
            name = document_name(_title(stem))
            taken.append(unused_name(name if extension in PROSE else name + extension, taken))
            self.names[note.path] = taken[-1]
        self.by_path = {_path_key(each.path): each for each in members}
        self.by_name: defaultdict[str, list[Member]] = defaultdict(list)
        for each in sorted(members, key=lambda each: each.path.count("/")):
            self.by_name[_path_key(each.name)].append(each)
        # By the path of each picture that has been tried, its address, or None if it was refused.
        self.addresses: dict[str, str | None] = {}
        self.used: set[str] = set()
        self.warnings: dict[str, None] = {}

    def _warn(self, warning: str) -> None:
        if len(self.warnings) < MOST_COUNTED:
            self.warnings[warning] = None

    def add(self, note: Member, author: Author) -> Document | None:
        extension = split_name(note.name)[1]
        language = "" if extension in PROSE else language_of(extension)
        images, known = NewImages(self.project), dict(self.addresses)
        try:
            upload = self._upload(note)
            text = upload.text() if upload.data else ""
            if not language and len(text) <= MAX_LENGTH:
                text = PICTURE_OR_LINK.sub(lambda found: self._rewritten(found, note, images), text)
            text = clean_text(text, what=f"“{note.path}”", limit=MAX_LENGTH)
        except Refusal as refusal:
            self.addresses = known
            self._warn(str(refusal))
            return None
        with images.saving():
            lock_project(self.project.pk)
            return add_imported(self.project, author, self.names[note.path], text, language)

    def _upload(self, member: Member) -> Upload:
        require_size(member.path, member.size)
        try:
            return Upload(member.path, member.read())
        except DAMAGE as error:
            raise Upload(member.path, b"").damaged() from error

    def _rewritten(self, found: re.Match[str], note: Member, images: NewImages) -> str:
        """The same picture or note at its address in the project. Anything else stays as it was written."""
        if found["wiki"]:
            # After the bar comes a width or a description. In a table, the bar is escaped.
            target, *more = re.split(r"\\?\|", found["wiki"])
            alt = next((each for each in more if not re.fullmatch(r"\d+(x\d+)?", each.strip())), "")
        else:
            target = found["angled"] or found["bare"] or found["src"] or found["defined"] or ""
            alt, more = found["alt"] or "", []
        target = target.strip()
        if not target or (ELSEWHERE.match(target) and not found["wiki"]):
            return found[0]
        title = f" {found['title'].strip()}" if found["title"] else ""
        is_picture = split_name(target.partition("#")[0])[1] in PICTURES
        if found["embeds"] and not is_picture:
            message = _("“%(name)s” embeds “%(target)s”, which is no picture, and now only names it.")
            self._warn(message % {"name": note.name, "target": target})
        is_shown = found["src"] or found["alt"] is not None
        if not (is_shown or (is_picture and (found["embeds"] or found["defined"]))):
            if not (link := self._link(target, note)):
                return found[0]
            if found["wiki"]:
                words = more[0] if more else target.partition("#^")[0].replace("#", " > ")
                return f"[{words.strip()}]({link})"
            return found["label"] + link if found["defined"] else f"]({link}{title})"
        if not (address := self._address(target, note, images)):
            return found[0]
        return found["label"] + address if found["defined"] else f"![{alt}]({address}{title})"

    def _link(self, target: str, note: Member) -> str | None:
        """By the document's name, as a file's, so that it also works in a zip that is exported."""
        path = target.partition("#")[0]
        member = path and (self._find(f"{path}.md", note) or self._find(path, note))
        if not (member and _is_note(member) and member.path in self.names):
            return None
        return NOT_IN_ADDRESS.sub(lambda found: quote(found[0], safe=""), self.names[member.path]) + ".md"

    def _address(self, target: str, note: Member, images: NewImages) -> str | None:
        if not (member := self._find(target, note)):
            message = _("“%(name)s” shows the picture “%(target)s”, which is not in the zip.")
            self._warn(message % {"name": note.name, "target": target[:200]})
            return None
        self.used.add(member.path)
        if member.path not in self.addresses:
            self.addresses[member.path] = None
            try:
                if sum(map(len, images.images)) > MOST_PICTURE_BYTES:
                    message = _("“%(name)s” has more than %(limit)d MB of pictures. The rest were left out.")
                    raise TooLarge(message % {"name": note.name, "limit": MOST_PICTURE_BYTES // MEGABYTE})
                self.addresses[member.path] = url_of(images.add(self._upload(member)))
            except Refusal as refusal:
                self._warn(str(refusal))
        return self.addresses[member.path]

    def _find(self, target: str, note: Member) -> Member | None:
        """Beside the note or, as in Obsidian, anywhere that ends so. Notion encodes some paths twice."""
        folder, plain = posixpath.dirname(note.path), target.partition("#")[0]
        spellings = [target, plain, unquote(plain), unquote(unquote(plain))]
        paths = [_path_key(posixpath.normpath(each.replace("\\", "/"))) for each in dict.fromkeys(spellings)]
        for path in paths:
            if member := self.by_path.get(posixpath.normpath(posixpath.join(_path_key(folder), path))):
                return member
        for path in paths:
            namesakes = self.by_name.get(posixpath.basename(path), [])[:MOST_NAMESAKES]
            alike = [
                each for each in namesakes if f"/{_path_key(each.path)}".endswith(f"/{path.lstrip('/')}")
            ]
            nearest = [each for each in alike if folder and each.path.startswith(f"{folder}/")]
            if found := nearest or alike or (namesakes if len(namesakes) == 1 else []):
                return found[0]
        return None
