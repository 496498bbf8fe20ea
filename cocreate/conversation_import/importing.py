"""Storing imported conversations and their documents. Nothing here queues a job or calls a model.

Each row's id follows from its id in the export, so importing again adds only what is new.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID, uuid5

from django.db.models import F
from django.db.models.functions import Greatest
from django.utils.translation import gettext as _
from ninja import Field, Schema

from cocreate.accounts.models import User
from cocreate.conversation_import.export_files import Problem
from cocreate.conversation_import.formats.chat import Canvas, Chat, ChatMessage
from cocreate.conversation_import.models import ImportedConversation, ImportedDocument
from cocreate.conversations.actions import MAX_MESSAGE_LENGTH, lock_conversation
from cocreate.conversations.models import IMPORTED, Conversation, Message, Run
from cocreate.db.inserts import Insert
from cocreate.db.rows import next_number
from cocreate.db.transactions import PAUSE_SECONDS, in_batches, restartable
from cocreate.documents.actions import create_document, free_name
from cocreate.documents.editing.saving import MAX_LENGTH, locked, write
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Attachment, Document, digest_of
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce, user_group
from modes.actions import find_mode

# So much is read and prepared before the database is held to write it. Others write in the meantime.
GROUP_CHARACTERS, GROUP_MESSAGES = 1_000_000, 800
STEP_CHARACTERS, STEP_MESSAGES = 1_000_000, 200
MOST_LISTED = 1000
MOST_ATTACHMENTS = 20
ALIASES = {"react": "javascript", "jsx": "javascript", "js": "javascript", "tsx": "typescript", "svg": "xml"}


class Report(Schema):
    imported: int = Field(default=0, description="New conversations.")
    updated: int = Field(default=0, description="Those that were here already, and gained messages.")
    unchanged: int = 0
    messages: int = Field(default=0, description="New messages.")
    documents: int = Field(default=0, description="Documents that were made or brought up to date.")
    left_out: int = Field(
        default=0, description="Pictures and files of the new messages, which are not imported."
    )
    unreadable: list[Problem] = Field(default_factory=list, description="The first 1,000.")
    warnings: list[Problem] = Field(default_factory=list, description="About those that were read.")


def conversation_id_of(user: User, project: Project, product: str, id: str) -> UUID:
    return uuid5(project.pk, f"{user.pk} {product} {id}")


def _picked(found: Iterable[Chat | Problem], ids: Iterable[str]) -> Iterator[Chat | Problem]:
    """An id that the export lacks is a problem."""
    wanted = set(ids)
    missing = set(wanted)
    for each in found:
        if each.id in wanted or not each.id:
            missing.discard(each.id)
            yield each
    for id in sorted(missing):
        yield Problem(id=id, title=id, reason=_("The export has no conversation with this id."))


def import_conversations(
    *,
    user: User,
    project: Project,
    found: Iterable[Chat | Problem],
    ids: list[str] | None,
    with_documents: bool,
) -> Report:
    """Those with these `ids`, or else all. It commits as it goes. If it is cut short, importing again finishes the work."""
    importer = _Importer(user, project, with_documents)
    group: list[Chat] = []
    characters = messages = 0
    for each in found if ids is None else _picked(found, ids):
        if isinstance(each, Problem):
            if len(importer.report.unreadable) < MOST_LISTED:
                importer.report.unreadable.append(each)
            continue
        group.append(each)
        characters += sum(map(_size, each.messages)) + sum(len(canvas.text) for canvas in each.documents)
        messages += len(each.messages) + 5
        if characters > GROUP_CHARACTERS or messages > GROUP_MESSAGES:
            importer.store(group)
            group, characters, messages = [], 0, 0
    importer.store(group)
    announce(user_group(user.pk), {"type": "conversation", "conversation_id": None})
    return importer.report


def _size(said: ChatMessage) -> int:
    return len(said.text) + sum(len(each.text) for each in said.attachments)


def _message(chat: Chat, said: ChatMessage, attachments: list[Attachment], **place: object) -> Message:
    # The file may be anyone's, and a reply may repeat a page that its model read.
    extra: dict[str, object] = {IMPORTED: chat.product, "exposed": True}
    if attachments:
        extra["attachments"] = [{"id": str(each.pk), "name": each.name} for each in attachments]
    card = {"left_out": said.left_out[:50], "documents": said.documents[:50]}
    # Some providers refuse a blank message.
    names = [*card["documents"], *card["left_out"], *(each.name for each in attachments)]
    return Message(
        **place,
        created_at=said.at or chat.created_at,
        role=said.role,
        content=said.text[:MAX_MESSAGE_LENGTH] or f"({', '.join(names) or '…'})",
        extra=extra,
        card={name: value for name, value in card.items() if value},
    )


@dataclass
class _Step:
    """Some messages of one conversation, ready to be written."""

    messages: list[Message]
    insert: Insert
    attachments: list[Attachment]


class _Importer:
    def __init__(self, user: User, project: Project, with_documents: bool) -> None:
        self.user, self.project, self.with_documents = user, project, with_documents
        self.mode = find_mode(user, None)
        self.report = Report()
        self.last_write = 0.0
        self.outdated: list[tuple[Chat, Canvas, ImportedDocument]] = []

    def store(self, chats: list[Chat]) -> None:
        prepared = [(chat, self._steps(chat)) for chat in chats]
        time.sleep(max(self.last_write + PAUSE_SECONDS - time.monotonic(), 0))
        in_batches(step for chat, steps in prepared for step in self._storing(chat, steps))
        # Outside the batches, since a changed text is compared with the old one.
        while self.outdated:
            self._update(*self.outdated.pop(0))
        self.last_write = time.monotonic()

    def _id(self, chat: Chat) -> UUID:
        return conversation_id_of(self.user, self.project, chat.product, chat.id)

    def _warn(self, chat: Chat, reason: str) -> None:
        if len(self.report.warnings) < MOST_LISTED:
            self.report.warnings.append(Problem(id=chat.id, title=chat.title or _("Untitled"), reason=reason))

    def _steps(self, chat: Chat) -> list[_Step]:
        """For the messages after the last that is here, so that one which was removed here stays so."""
        id = self._id(chat)
        here = set(Message.objects.filter(conversation=id).order_by().values_list("pk", flat=True))
        ids = [uuid5(id, each.id) for each in chat.messages]
        start = max((at for at, pk in enumerate(ids, 1) if pk in here), default=0)
        steps: list[_Step] = []
        messages: list[Message] = []
        attachments: list[Attachment] = []
        size = 0
        for at, said in enumerate(chat.messages[start:], start):
            own = self._attachments(chat, said)
            messages.append(_message(chat, said, own, id=ids[at], conversation_id=id, sequence=at + 1))
            attachments += own
            size += _size(said)
            if size > STEP_CHARACTERS or len(messages) == STEP_MESSAGES or at + 1 == len(ids):
                steps.append(_Step(messages, Insert(Message, messages), attachments))
                messages, attachments, size = [], [], 0
        return steps

    def _attachments(self, chat: Chat, said: ChatMessage) -> list[Attachment]:
        kept = [(each.name, each.text) for each in said.attachments[:MOST_ATTACHMENTS]]
        if len(said.text) > MAX_MESSAGE_LENGTH:
            # The rest stays within the reach of the writer and the agent.
            kept.append((_("Whole message"), said.text))
            reason = _("A message is longer than %(limit)d characters, so the rest is in an attachment.")
            self._warn(chat, reason % {"limit": MAX_MESSAGE_LENGTH})
        texts = [said.text, *(each.text for each in said.attachments)]
        if len(said.attachments) > MOST_ATTACHMENTS or max(map(len, texts)) > MAX_LENGTH:
            self._warn(chat, _("A message brings more text than can be kept, and was cut short."))
        id = self._id(chat)
        return [Attachment(conversation_id=id, name=name, text=text[:MAX_LENGTH]) for name, text in kept]

    def _storing(self, chat: Chat, steps: list[_Step]) -> Iterator[None]:
        id, report = self._id(chat), self.report
        lock_project(self.project.pk)
        require_role(self.user, self.project.pk, EDITOR)
        if is_new := not Conversation.objects.filter(pk=id).exists():
            about = {"title": chat.title, "created_at": chat.created_at, "used_at": chat.updated_at}
            row = Conversation(
                pk=id, project=self.project, user=self.user, mode=self.mode, current=False, **about
            )
            Insert(Conversation, [row]).run()
            ImportedConversation.objects.create(conversation_id=id)
        added = 0
        for step in steps:
            lock_conversation(id)
            if not is_new and Run.objects.filter(conversation=id, status=Run.Status.RUNNING).exists():
                self._warn(chat, _("It is being answered just now. Import it again for its new messages."))
                break
            added += self._add(id, step)
            yield
        if added and not is_new:
            Conversation.objects.filter(pk=id).update(used_at=Greatest(F("used_at"), chat.updated_at))
            announce(user_group(self.user.pk), {"type": "conversation", "conversation_id": id})
        report.imported += is_new
        report.updated += bool(added) and not is_new
        report.unchanged += not (added or is_new)
        report.messages += added
        if self.with_documents:
            yield from self._storing_documents(chat)
        yield

    def _storing_documents(self, chat: Chat) -> Iterator[None]:
        for reason in chat.warnings[:20]:
            self._warn(chat, reason)
        for canvas in chat.documents:
            origin = self._create(chat, canvas)
            if origin and origin.digest != digest_of(canvas.text) and origin.as_of < chat.updated_at:
                self.outdated.append((chat, canvas, origin))
            yield

    def _add(self, id: UUID, step: _Step) -> int:
        """At the end, also of a conversation that has been continued here."""
        rows, insert = Message.objects.filter(conversation=id), step.insert
        if (first := next_number(rows, "sequence")) != step.messages[0].sequence:
            # Another import of the same file may have got here first.
            if rows.filter(pk__in=[each.pk for each in step.messages]).exists():
                return 0
            for sequence, message in enumerate(step.messages, first):
                message.sequence = sequence
            insert = Insert(Message, step.messages)
        insert.run()
        Attachment.objects.bulk_create(step.attachments)
        self.report.left_out += sum(len(each.card.get("left_out", [])) for each in step.messages)
        return len(step.messages)

    def _create(self, chat: Chat, canvas: Canvas) -> ImportedDocument | None:
        """Gives its origin if it was here already."""
        name = canvas.name or chat.title or _("Untitled")
        if len(canvas.text) > MAX_LENGTH:
            self._warn(chat, _("“%(name)s” is longer than a document may be.") % {"name": name})
            return None
        key = uuid5(self._id(chat), f"document {canvas.id}")
        lock_project(self.project.pk)
        if origin := ImportedDocument.objects.filter(key=key).first():
            return origin
        document = create_document(
            project=self.project,
            author=Author(self.user),
            name=free_name(self.project, name),
            text=canvas.text,
            kind=Document.Kind.MARKDOWN if canvas.language is None else Document.Kind.CODE,
            language=ALIASES.get(canvas.language or "", canvas.language or ""),
        )
        ImportedDocument.objects.create(
            document=document, key=key, digest=document.digest, as_of=chat.updated_at
        )
        self.report.documents += 1
        return None

    def _update(self, chat: Chat, canvas: Canvas, origin: ImportedDocument) -> None:
        if _update_document(origin, canvas.text, chat, Author(self.user)):
            self.report.documents += 1
        else:
            reason = _(
                "“%(name)s” has changed in the export, but was edited or binned here, so it was left alone."
            )
            self._warn(chat, reason % {"name": canvas.name})


@restartable
def _update_document(origin: ImportedDocument, text: str, chat: Chat, author: Author) -> bool:
    document = Document.objects.filter(pk=origin.pk, binned=False).first()
    if document is None or (document := locked(document)).digest != origin.digest:
        return False
    write(document, text, author=author, reason=_("Imported from %(product)s") % {"product": chat.product})
    ImportedDocument.objects.filter(pk=origin.pk).update(digest=digest_of(text), as_of=chat.updated_at)
    return True
