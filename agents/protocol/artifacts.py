"""A document and its versions as Open Canvas's ArtifactV3, and the merging of one that a client sends.

A client edits its entries in place and never reloads, so its list drifts from the document's versions. The
thread therefore records the client's screen, which is the base of the next merge.
"""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.protocol.inputs import ArtifactIn, Entry
from agents.protocol.models import Thread
from agents.protocol.schemas import Json
from cocreate.conversations.models import Conversation
from cocreate.db.transactions import slow
from cocreate.documents.actions import create_document, documents_in, free_name, update_document
from cocreate.documents.editing.saving import locked, save_text, write_in_turn
from cocreate.documents.editing.versions import Author, seal_newest
from cocreate.documents.models import Document, Version
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.text.diff import changes


@dataclass(frozen=True)
class Screen:
    # The number of the client's entries, and the index, title and text of the one that its work starts from.
    count: int = 0
    index: int = 0
    title: str = ""
    text: str = ""
    # An older entry that it has turned to, which holds until the document leaves `revision`.
    looks_at: int = 0
    revision: int = 0
    # Its text of the document that it had before this one, which a late save may still bring.
    left: str | None = None


def remember_screen(thread: Thread, document: Document, screen: Screen) -> None:
    thread.document, thread.screen = document, asdict(screen)
    thread.save(update_fields=["document", "screen", "moves"])


def document_of(thread: Thread) -> Document | None:
    """For a conversation from the studio, the document that it last wrote or had open."""
    if not (conversation := thread.conversation):
        return None
    documents = documents_in(conversation.project)
    if thread.document_id:
        return documents.filter(pk=thread.document_id).first()
    if not (turn := conversation.runs.last()):
        return None
    written = documents.filter(versions__run_id__in=conversation.runs.values("pk"))
    opened = turn.request.document_id
    return (
        written.filter(versions__run_id=turn.pk).first()
        or (opened and documents.filter(pk=opened).first())
        or written.order_by("updated_at").last()
    )


@slow
def _settled_versions(document_id: UUID) -> list[Version]:
    """All but the newest, which alone can still change. So the list may be short, but is never wrong."""
    return list(Version.objects.filter(document=document_id).reverse())[:-1]


def _versions(thread: Thread, document: Document) -> list[Version]:
    settled = _settled_versions(document.pk)
    newer = document.versions.filter(number__gt=settled[-1].number if settled else 0).reverse()
    return [each for each in [*settled, *newer] if [str(document.pk), each.number] not in thread.moves]


def entry_of(document: Document, text: str, language: str = "") -> Json:
    if document.is_code:
        return {
            "type": "code",
            "title": document.name,
            "language": language or document.language,
            "code": text,
        }
    return {"type": "text", "title": document.name, "fullMarkdown": text}


def artifact_of(thread: Thread, *, until: datetime | None = None) -> Json | None:
    if not (document := document_of(thread)):
        return None
    versions = [each for each in _versions(thread, document) if not until or each.created_at <= until]
    if until and not versions:
        return None
    # A client may merge from any version that it was given.
    if unsealed := [each.pk for each in versions if not each.sealed]:
        Version.objects.filter(pk__in=unsealed).update(sealed=True)
    entries = [entry_of(document, each.text, each.language) for each in versions] or [entry_of(document, "")]
    screen = Screen(**thread.screen)
    is_looking = not until and screen.looks_at and screen.revision == document.revision
    return {
        "currentIndex": screen.looks_at if is_looking else len(entries),
        "contents": [{"index": index, **entry} for index, entry in enumerate(entries, 1)],
    }


def take_artifact(thread: Thread, conversation: Conversation, artifact: ArtifactIn, *, for_run: bool) -> None:
    """For a locked thread. Turning to an older entry changes the document only when a run is to work on it."""
    entry, author = artifact.current, Author(thread.user)
    bound, last = document_of(thread) if thread.document_id else None, Screen(**thread.screen)
    screen = Screen(len(artifact.contents), entry.index, entry.title, entry.text, left=last.left)
    if bound and entry.text == last.left != last.text and entry.title != last.title:
        return
    document = bound
    if not bound or bound.is_code != (entry.type == "code"):
        document, last = _recognised(conversation, artifact, is_bound=bound is not None), Screen()
    if not document:
        remember_screen(thread, _new_document(conversation, artifact, author), screen)
        return

    document = locked(document)
    versions = _versions(thread, document)
    texts = [each.text for each in versions]
    served = [each.text for each in versions if each.sealed or each.text == last.text]
    base = last if last.count == screen.count else _nearest(artifact, served)
    if base is not last or base.text != document.text:
        # Or the client's text would take the place of the studio's latest autosave.
        seal_newest(document)
    is_move = entry.index != base.index and entry.text in texts
    if is_move and not for_run:
        remember_screen(
            thread, document, _looking(thread, document, replace(base, count=screen.count), entry.text)
        )
        return
    if entry.text != base.text:
        document = _merged(document, entry, base.text, author, is_move=is_move)
    if is_move and document.text == entry.text:
        newest = document.versions.all()[0]
        if entry.text != base.text and newest.number > len(texts) and texts[-1] != entry.text:
            thread.moves = [*thread.moves, [str(document.pk), newest.number]]
        screen = _looking(thread, document, screen, entry.text)
    if base is last and entry.title.strip() and entry.title not in (last.title, document.name):
        require_role(thread.user, document.project_id, EDITOR)
        update_document(document=document, name=_free_name(document.project, entry.title))
    remember_screen(thread, document, screen)


def _recognised(conversation: Conversation, artifact: ArtifactIn, *, is_bound: bool) -> Document | None:
    """The document that a client has read from the studio's turns or, in a bound thread, has turned back to."""
    entry, turns = artifact.current, conversation.runs.all()
    kind = Document.Kind.CODE if entry.type == "code" else Document.Kind.MARKDOWN
    documents = documents_in(conversation.project).filter(kind=kind)
    if is_bound:
        return _that_had(documents, [entry.text]).last() if entry.text else None
    opened = [input.get("document_id") for input in turns.values_list("input", flat=True)]
    met = documents.filter(
        Q(pk__in=filter(None, opened))
        | Q(pk__in=Version.objects.filter(run_id__in=turns.values("pk")).values("document"))
    )
    texts = [each.text for each in artifact.contents if each.text]
    return met.filter(name=entry.title).first() or _that_had(met, texts).first()


def _that_had(documents: QuerySet[Document], texts: list[str]) -> QuerySet[Document]:
    ids = list(documents.values_list("pk", flat=True))
    return documents.filter(pk__in=_search_versions(ids, texts) if ids else [])


@slow
def _search_versions(document_ids: list[UUID], texts: list[str]) -> list[UUID]:
    found = Version.objects.filter(document__in=document_ids, text__in=texts)
    return list(found.values_list("document", flat=True))


def _free_name(project: Project, title: str) -> str:
    return free_name(project, " ".join(title.split())[:180] or _("Untitled"))


def _looking(thread: Thread, document: Document, screen: Screen, text: str) -> Screen:
    found = [index for index, each in enumerate(_versions(thread, document), 1) if each.text == text]
    return replace(screen, looks_at=found[-1] if found else 0, revision=document.revision)


def _nearest(artifact: ArtifactIn, texts: list[str]) -> Screen:
    """The base of a client whose screen is not on record: it read the versions, and may have added one."""
    count, newest = len(artifact.contents), artifact.contents[-1]
    if count <= len(texts) and newest.text in texts:
        return Screen(count, newest.index, text=newest.text)
    likely = texts[max(min(count, len(texts) + 1) - 2, 0) : count] or [""]
    return Screen(count, newest.index, text=_most_like(newest.text, likely))


@slow
def _most_like(text: str, others: list[str]) -> str:
    def distance(other: str) -> int:
        return sum(max(end - start, len(new)) for start, end, new in changes(other, text))

    return min(others, key=distance)


def _merged(document: Document, entry: Entry, base: str, author: Author, *, is_move: bool) -> Document:
    """Where the studio changed the same passage, its text stays and the client's is set aside as a version."""
    reason = _("Went back to an earlier version in a client") if is_move else ""
    is_fresh = base == document.text or document.is_empty
    return save_text(
        document=document,
        text=entry.text,
        base_revision=document.revision if is_fresh else 0,
        base_text=base,
        keep="theirs",
        author=author,
        reason=reason,
        autosave=not is_move,
    )


def _new_document(conversation: Conversation, artifact: ArtifactIn, author: Author) -> Document:
    entry, project = artifact.current, conversation.project
    require_role(author.user, project.pk, EDITOR)
    document = create_document(
        project=project,
        author=author,
        name=_free_name(project, entry.title),
        kind=Document.Kind.CODE if entry.type == "code" else Document.Kind.MARKDOWN,
        language=entry.language,
    )
    texts = [each.text for each in [*artifact.contents, entry] if each.type == entry.type]
    return write_in_turn(document, texts, author=author, reason=_("Created"))
