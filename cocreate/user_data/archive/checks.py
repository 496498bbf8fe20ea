"""An archive is untrusted. These hold its rows to what the importer could have made in the studio."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, TypedDict
from uuid import UUID, uuid5

from django.db.models import Model
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from cocreate.accounts.models import User
from cocreate.documents.actions import language_id, unused_name
from cocreate.documents.citations.references import is_key
from cocreate.documents.citations.styles import choose_style, upload_style
from cocreate.documents.citations.works import cleaned
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.exporting.export_settings import LANGUAGE_TAG, set_word_template
from cocreate.documents.feedback import comments, own_suggestions
from cocreate.documents.files.images import ADDRESS
from cocreate.documents.files.uploads import MAX_BYTES, Upload
from cocreate.documents.models import (
    MAX_WORD_GOAL,
    CitationStyle,
    Comment,
    Document,
    ExportSettings,
    Image,
    Reference,
    Suggestion,
    Version,
    digest_of,
)
from cocreate.errors import Refusal
from cocreate.projects.models import Persona, Project
from cocreate.text.plain import clean_text
from memory.actions import clean_content
from memory.import_export import MOST
from memory.models import MemoryChange, MemoryItem
from memory.secret_formats import holds_secret

Basis = dict[str, str | dict[str, str]]
Aliases = list[Annotated[str, Field(min_length=1, max_length=100)]]


class Verdict(BaseModel):
    key: str
    name: str
    score: Annotated[int | float, Field(ge=0, le=10)] | None
    summary: str
    error: str
    private_to: str
    digest: str | None = None


class Remark(BaseModel):
    judge: str
    problem: str


Verdicts = Annotated[list[Verdict], Field(min_length=1, max_length=100)]
Remarks = Annotated[list[Remark], Field(min_length=1, max_length=100)]


class Skipped(Exception):
    """The row is left out, and so is what cannot do without it. The message is a warning."""


class StoredDocument(TypedDict):
    """What is known of a document that has been stored."""

    digest: str
    # The number of its newest version, and the digest of that.
    newest: tuple[int, str]
    basis: dict[str, Any]


@dataclass
class ImportState:
    """One import under way."""

    user: User
    project: Project
    # The rows that have been taken, by their table and their new id.
    taken: set[tuple[type[Model], UUID]] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    documents: dict[UUID, StoredDocument] = field(default_factory=dict)
    # A text's digest changes with the addresses of its pictures.
    new_digests: dict[str, str] = field(default_factory=dict)
    sources: defaultdict[UUID, set[UUID]] = field(default_factory=lambda: defaultdict(set))
    names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    threads: dict[UUID, UUID] = field(default_factory=dict)
    counts: Counter[object] = field(default_factory=Counter)
    # Files of the project's settings, which go through the same trial as when they are uploaded.
    uploads: list[Callable[[], object]] = field(default_factory=list)
    _open: tuple[UUID | None, str] = (None, "")

    def id_for(self, old: object) -> UUID:
        """No id of the archive's is used, so none can name a row of this studio's."""
        return uuid5(self.project.pk, str(old))

    def has(self, table: type[Model], pk: UUID) -> bool:
        return (table, pk) in self.taken

    def with_own_images(self, text: str) -> str:
        """Each address keeps its length, so comments and suggestions keep their places."""

        def moved(found: re.Match[str]) -> str:
            new = self.id_for(found[1])
            return found[0].replace(found[1], str(new)) if self.has(Image, new) else found[0]

        return ADDRESS.sub(moved, text) if "/api/v1/images/" in text else text

    def take_text(self, text: str) -> str:
        new = self.with_own_images(text)
        if new != text:
            self.new_digests[digest_of(text)] = digest_of(new)
        return new

    def text_of(self, document_id: UUID) -> str:
        if self._open[0] != document_id:
            self._open = document_id, Document.objects.values_list("text", flat=True).get(pk=document_id)
        return self._open[1]

    def count(self, what: object, *, most: int, by: int = 1) -> None:
        self.counts[what] += by
        if self.counts[what] > most:
            raise Refusal(_("There are more of these than a project or a document may have."))

    def free_name(self, table: str, name: str) -> str:
        taken = self.names[table]
        name = unused_name(name, taken) if name.casefold() in taken else name
        taken.add(name.casefold())
        return name


def persona(row: Persona, state: ImportState) -> None:
    if state.free_name("persona", row.name) != row.name:
        raise Refusal(_("This project already has a persona named “%(name)s”.") % {"name": row.name})


def document(row: Document, state: ImportState) -> None:
    row.name = row.name if row.binned else state.free_name("document", row.name)
    row.word_goal = min(row.word_goal, MAX_WORD_GOAL)
    row.language = language_id(row.language) if row.is_code else ""
    row.text = state.take_text(row.text)
    row.digest = digest_of(row.text)
    brief, digests = row.basis.get("brief", ""), row.basis.get("digests", {})
    if not (isinstance(brief, str) and isinstance(digests, dict)):
        brief, digests = "", {}
    row.basis = {} if row.is_empty else {"brief": brief, "digests": {}}
    state.documents[row.pk] = StoredDocument(
        digest=row.digest, newest=(0, ""), basis={"brief": brief, "digests": digests}
    )


def builds_on(row: Any, state: ImportState) -> None:
    state.sources[row.from_document_id].add(row.to_document_id)


def version(row: Version, state: ImportState) -> None:
    row.text = state.take_text(row.text)
    row.language = row.language and language_id(row.language)
    known = state.documents[row.document_id]
    known["newest"] = max(known["newest"], (row.number, digest_of(row.text)))


def suggestion(row: Suggestion, state: ImportState) -> None:
    """Each arrives as a person's. The agent's own would tell the agent about itself."""
    row.by_person, row.group = True, row.group and state.id_for(row.group)
    row.old, row.new = state.with_own_images(row.old), state.with_own_images(row.new)
    if row.status != Suggestion.Status.OPEN:
        return
    text = state.text_of(row.document_id)
    if row.end > len(text) or text[row.start : row.end] != row.old:
        row.status = Suggestion.Status.STALE
        return
    state.count(("suggestions", row.document_id), most=2 * own_suggestions.MOST_OPEN)
    state.count(("suggested", row.document_id), most=4 * MAX_LENGTH, by=len(row.old + row.new + row.reason))


def comment(row: Comment, state: ImportState) -> None:
    """Without an account behind it, a comment is text from outside to the agent."""
    row.text = clean_text(row.text, what=_("The comment"), limit=4 * comments.MAX_LENGTH)
    row.quote = clean_text(state.with_own_images(row.quote), what=_("The passage"), limit=comments.MAX_LENGTH)
    if row.thread_id is None:
        state.threads[row.pk] = row.document_id
    elif state.threads.get(row.thread_id) != row.document_id:
        raise Skipped(_("A reply whose comment is not in the archive was left out."))
    if not row.start <= row.end <= len(state.text_of(row.document_id)):
        row.start = row.end = 0
    if not (row.resolved or row.thread_id):
        state.count(("comments", row.document_id), most=2 * comments.MOST_OPEN)


def _take_statement(row: MemoryItem | MemoryChange, state: ImportState) -> None:
    """It becomes the importer's, as one from a file of memories does."""
    try:
        row.content = clean_content(row.content)
    except Refusal as refusal:
        raise Skipped(_("A memory was left out. %(cause)s") % {"cause": refusal}) from refusal
    row.owner, row.quote = state.user, "" if holds_secret(row.quote) else row.quote


def memory(row: MemoryItem, state: ImportState) -> None:
    _take_statement(row, state)
    state.count("memories", most=10 * MOST)
    row.sequence = state.counts["memories"]


def memory_change(row: MemoryChange, state: ImportState) -> None:
    """Undo takes back all changes with the same step, in whichever project."""
    _take_statement(row, state)
    row.project, row.step = state.project, state.id_for(row.step)


def report(row: Any, state: ImportState) -> None:
    """What was private to the exporter is private to the importer."""
    private_to = str(state.user.pk) if row.verdicts[0]["private_to"] else ""
    row.verdicts = [{**each, "private_to": private_to} for each in row.verdicts]


def finding(row: Any, state: ImportState) -> None:
    row.quote, row.fix = state.with_own_images(row.quote), state.with_own_images(row.fix)


def story(row: Any, state: ImportState) -> None:
    """Notes are kept up to date on someone's behalf."""
    row.user = state.user


def source(row: Any, state: ImportState) -> None:
    """Its address becomes a link on the page."""
    if not (row.removed and not row.url) and not re.match(r"(?i)https?://[^\s/]", row.url):
        raise Skipped(_("A source whose address is not one of the web was left out."))


def judge(row: Any, state: ImportState) -> None:
    if not re.fullmatch(r"[\w-]+", row.key, re.ASCII):
        raise Skipped(_("A judge with a faulty key was left out."))


def reference(row: Reference, state: ImportState) -> None:
    if not is_key(row.key):
        raise Skipped(_("A reference with a faulty key was left out."))
    row.work = cleaned(row.work or {})


def export_settings(row: ExportSettings, state: ImportState) -> None:
    row.language = row.language if LANGUAGE_TAG.fullmatch(row.language) else ""
    if row.word_template:
        upload = Upload(row.word_template_name or "template.docx", bytes(row.word_template[:MAX_BYTES]))
        state.uploads.append(partial(set_word_template, project=state.project, upload=upload))
    row.word_template, row.word_template_name = b"", ""


def citation_style(row: CitationStyle, state: ImportState) -> None:
    name = CitationStyle.Name(row.name)
    if row.uploaded_csl:
        upload = Upload(row.uploaded_title or "style.csl", row.uploaded_csl.encode())
        state.uploads.append(partial(upload_style, project=state.project, upload=upload))
        state.uploads.append(partial(choose_style, project=state.project, name=name))
    row.name = CitationStyle.Name.APA if name == CitationStyle.Name.UPLOADED else name
    row.uploaded_title = row.uploaded_csl = ""
