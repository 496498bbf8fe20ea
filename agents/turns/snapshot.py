"""All that a prompt is made from, as frozen data.

The `Snapshot` of a project and its `Memories` are cached until one of the `WATCHED` tables changes.
The `Texts`, which can be long, are read for each call of the model.
"""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Left, Length
from django.utils import timezone

from agents.mcp.models import McpServer, McpTool, tools_of
from agents.research import catalogue
from cocreate.accounts.models import CreatorProfile, User, WritingSample
from cocreate.conversations.models import Conversation
from cocreate.db.prepared import prepared
from cocreate.db.revisions import Watch, cached
from cocreate.documents.actions import documents_in
from cocreate.documents.feedback.comments import threads_on
from cocreate.documents.files.attachments import attachments_for, attachments_in
from cocreate.documents.files.images import shrunk
from cocreate.documents.models import Attachment, Comment, Document, Suggestion
from cocreate.documents.planning.briefs import prefetch_for_staleness, staleness_of
from cocreate.projects.models import Membership, Persona, Phase, Project
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import VIEWER, role_in
from cocreate.projects.voice import sample_texts
from cocreate.story import recall
from cocreate.token_limits import only_project
from memory.models import MemoryChange, MemoryItem, ProjectMemory
from memory.recall import Memories, load_memories, unread_words
from modes.models import AgentMode
from modes.presets import READER_MODE

# In characters: what the index says of a document, and how much of each the Reader may be shown.
GIST, OPENING = 80, 2000
# Of the documents that were edited since their notes were placed, so many are read to see which notes still hold.
MOST_EDITED = 20

WATCHED = [
    Watch(Project, "project", ["id"]),
    Watch(Membership, "project", ["project"]),
    Watch(Phase, "project", ["project"]),
    Watch(Persona, "project", ["project"]),
    Watch(Document, "project", ["project"]),
    Watch(Document.builds_on.through, "project", ["from_document__project"]),
    Watch(Suggestion, "project", ["document__project"], ignoring=["start"]),
    Watch(Comment, "project", ["document__project"], ignoring=["start", "end"]),
    Watch(Attachment, "project", ["project", "conversation", "mode"]),
    Watch(CreatorProfile, "project"),
    Watch(WritingSample, "project"),
    Watch(McpServer.modes.through, "project", ["agentmode"]),
    Watch(McpServer, "project"),
    Watch(McpTool, "project"),
    Watch(MemoryItem, "memory", ["project", "owner"]),
    Watch(MemoryChange, "memory", ["project", "owner"]),
    Watch(MemoryItem.related_blocks.through, "memory", ["memoryitem__project", "memoryitem__owner"]),
    Watch(ProjectMemory, "memory", ["project"]),
    # A memory's line names these.
    Watch(Document, "memory", ["project"], only=["name", "position"]),
    Watch(Phase, "memory", ["project"], only=["name"]),
    Watch(AgentMode, "memory", only=["name"]),
    *recall.WATCHED,
    *catalogue.WATCHED,
]


@dataclass(frozen=True)
class IndexEntry:
    id: UUID
    name: str
    length: int
    brief: str = ""
    gist: str = ""
    # For the Reader only.
    opening: str = ""
    phase: str = ""
    is_code: bool = False
    is_outdated: bool = False
    has_comments: bool = False
    digest: str = ""


@dataclass(frozen=True)
class PhaseEntry:
    id: UUID
    name: str
    guidance: str


@dataclass(frozen=True)
class Profile:
    voice: str
    audience: str
    avoid: str
    description: str
    samples: Sequence[str]


@dataclass(frozen=True)
class Snapshot:
    """A project, as one user sees it in one conversation."""

    name: str
    is_viewer: bool = False
    phases: Sequence[PhaseEntry] = ()
    current_phase: PhaseEntry | None = None
    documents: Sequence[IndexEntry] = ()
    # The newest first.
    attachment_names: Sequence[str] = ()
    # The mode's, each as its name and text.
    reference_files: Sequence[tuple[str, str]] = ()
    # By id, each as its name and portrait.
    personas: Mapping[UUID, tuple[str, str]] = field(default_factory=dict)
    profile: Profile | None = None
    # The newest first, each as its document's name, the old text and the new.
    rejected_suggestions: Sequence[tuple[str, str, str]] = ()
    has_untrusted_feedback: bool = False
    # The schemas of the tools that the mode has from MCP servers.
    mcp_tools: Sequence[dict[str, Any]] = ()
    story_id: UUID | None = None
    sources: Sequence[catalogue.Citable] = ()


@dataclass(frozen=True)
class CommentThread:
    passage: str
    is_placed: bool
    # Each as its author and text.
    comments: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class AttachedFile:
    name: str
    text: str = ""
    is_image: bool = False
    # In Base64. Empty if the model is not shown the image.
    jpeg: str = ""


@dataclass(frozen=True)
class Texts:
    today: date
    # Those to show, in order, each with its text.
    documents: Sequence[tuple[IndexEntry, str]] = ()
    comments: Mapping[UUID, Sequence[CommentThread]] = field(default_factory=dict)
    files: Sequence[AttachedFile] = ()
    # What the writer told other modes that reflection has not read yet, each as the mode and the words.
    unread: Sequence[tuple[str, str]] = ()
    notes: recall.Notes | None = None
    # The texts that have changed since their notes were placed.
    edited: Mapping[UUID, str] = field(default_factory=dict)


def memories_for(conversation: Conversation) -> Memories | None:
    """None if memory is paused."""
    if conversation.memory_paused:
        return None
    user, project = conversation.user, conversation.project
    return cached("memory", [project.pk, user.pk], lambda: load_memories(user, project))


def snapshot_for(conversation: Conversation) -> Snapshot:
    # With the user, since a LangGraph client may give a new thread the id of another member's deleted one.
    scopes = [conversation.project_id, conversation.pk, conversation.mode_id, conversation.user_id]
    return cached("project", scopes, lambda: _load_snapshot(conversation))


def _load_snapshot(conversation: Conversation) -> Snapshot:
    user, mode = conversation.user, conversation.mode
    projects = Project.objects.select_related("creator_profile").annotate(story_id=F("story"))
    project = projects.get(pk=conversation.project_id)
    phases = [PhaseEntry(*row) for row in phases_in(project).values_list("pk", "name", "guidance")]
    files = attachments_in(project, conversation.pk).filter(image=None).reverse()
    commented = set(_open_comments(project).values_list("document", flat=True))
    rejected = Suggestion.objects.filter(
        document__project=project, document__binned=False, by_person=False, status=Suggestion.Status.REJECTED
    ).exclude(old=F("new"))
    newest = rejected.order_by("-created_at").values_list("document__name", "old", "new")[:20]
    return Snapshot(
        project.name,
        is_viewer=role_in(user, project.pk) == VIEWER,
        phases=phases,
        current_phase=next((each for each in phases if each.id == project.current_phase_id), None),
        documents=_index(project, commented, with_openings=mode.name == READER_MODE),
        attachment_names=list(files.values_list("name", flat=True)),
        reference_files=list(mode.reference_files.values_list("name", "text")),
        personas={each.pk: (each.name, each.portrait) for each in project.personas.all()},
        profile=_profile(project.creator_profile, user) if project.creator_profile else None,
        rejected_suggestions=[(name, old[:GIST], new[:GIST]) for name, old, new in newest],
        mcp_tools=[] if only_project() else [each.schema for each in tools_of(mode)],
        has_untrusted_feedback=has_untrusted_feedback(user, project),
        story_id=project.story_id,
        sources=catalogue.catalogue_of(project.pk),
    )


def _index(project: Project, commented: set[UUID], *, with_openings: bool) -> list[IndexEntry]:
    listed = documents_in(project).only("project", "name", "kind", "brief", "basis", "digest")
    start = Left("text", OPENING if with_openings else 2 * GIST)
    entries = []
    for document in prefetch_for_staleness(
        listed.annotate(length=Length("text"), start=start, phase_name=F("phase__name"))
    ):
        found = vars(document)
        entry = IndexEntry(
            document.pk,
            document.name,
            found["length"],
            brief=document.brief,
            gist=_gist(document.brief or found["start"][: 2 * GIST]),
            opening=found["start"] if with_openings else "",
            phase=found["phase_name"] or "",
            is_code=document.is_code,
            is_outdated=bool(staleness_of(document)),
            has_comments=document.pk in commented,
            digest=document.digest,
        )
        entries.append(entry)
    return entries


def _gist(text: str) -> str:
    """Django's `Truncator` would take longer than all the rest of the index."""
    line = " ".join(text.split())
    return line if len(line) <= GIST else f"{line[: GIST - 1]}…"


def _profile(profile: CreatorProfile, user: User) -> Profile:
    # Another member, or a token for this project, could have the agent recite a private document.
    samples = sample_texts(profile) if profile.user_id == user.pk and not only_project() else [profile.sample]
    return Profile(profile.voice, profile.audience, profile.avoid, profile.description, samples)


def _open_comments(project: Project) -> QuerySet[Comment]:
    return Comment.objects.filter(document__project=project, document__binned=False, resolved=False)


def has_untrusted_feedback(user: User, project: Project) -> bool:
    """Someone who may not change the project must not be able to do so through another's agent."""
    editors = project.memberships.exclude(role=VIEWER).values("user")
    comments = _open_comments(project).exclude(user__in=editors).exclude(user=user)
    # Accept all takes a guest's words unread, and later edits leave no way to tell which of them remain.
    accepted = Suggestion.objects.filter(
        document__project=project, document__binned=False, by_guest=True, status=Suggestion.Status.ACCEPTED
    ).exclude(new="")
    return comments.order_by().values("pk").union(accepted.order_by().values("pk"), all=True).exists()


@prepared
def _with_text(document_id: UUID) -> QuerySet[Document]:
    return Document.objects.filter(pk=document_id).only("text")


def load_texts(
    conversation: Conversation,
    *,
    documents: Sequence[IndexEntry],
    file_ids: Sequence[str],
    most_images: int,
    with_unread: bool,
) -> Texts:
    shown = [(entry, document) for entry in documents for document in _with_text(entry.id)]
    return Texts(
        timezone.localdate(),
        documents=[(entry, document.text) for entry, document in shown],
        comments={entry.id: comment_threads(document) for entry, document in shown if entry.has_comments},
        files=load_files(conversation, file_ids, most_images=most_images),
        unread=unread_words(conversation) if with_unread else [],
    )


def with_notes(texts: Texts, snapshot: Snapshot) -> Texts:
    if not snapshot.story_id:
        return texts
    notes, edited = recall.notes_of(snapshot.story_id), {entry.id: text for entry, text in texts.documents}
    changed = [
        each.id
        for each in snapshot.documents
        if each.digest != notes.digests.get(each.id) and each.id in notes.casts and each.id not in edited
    ]
    if changed:
        edited |= dict(Document.objects.filter(pk__in=changed[:MOST_EDITED]).values_list("pk", "text"))
    return replace(texts, notes=notes, edited=edited)


def comment_threads(document: Document) -> list[CommentThread]:
    return [
        CommentThread(
            document.text[thread.start : thread.end] if thread.is_placed else thread.quote,
            thread.is_placed,
            [(each.byline, each.text) for each in [thread, *thread.replies.all()] if each.text],
        )
        for thread in threads_on(document)
    ]


def load_files(conversation: Conversation, ids: Sequence[str], *, most_images: int) -> list[AttachedFile]:
    if not ids:
        return []
    readable = attachments_for(conversation.project, conversation.mode, conversation.pk)
    found = {str(each.pk): each for each in readable.filter(pk__in=ids)}
    files = [found[id] for id in ids if id in found]
    seen = [each for each in files if each.image_id][:most_images]
    return [
        AttachedFile(
            each.name,
            each.text,
            is_image=bool(each.image_id),
            jpeg=b64encode(shrunk(each.image)).decode() if each in seen and each.image else "",
        )
        for each in files
    ]
