"""What a project's archive holds: what all its members see, and no account. On request, also what only its exporter sees.

Each table that hangs on a project is in `TABLES` or in `LEFT_OUT`, and each column of the former in its `fields`
or its `without`. A test holds them to that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.db.models import F, Model, Q
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.documents.models import Comment, Suggestion, Version
from cocreate.user_data.archive import checks
from memory.actions import visible_to
from memory.models import MemoryChange, MemoryItem

# Raised when an older Cocreate would misread an archive. A new table or column needs no new number.
FORMAT = 1


@dataclass(frozen=True)
class Table:
    label: str
    # The way from it to the project.
    project: str
    # Beside its id and its date, which always travel.
    fields: str
    without: str = ""
    # The rows that travel. Here and in `rewritten`, a user is given only if their private things travel too.
    only: Callable[[User | None], Q] = lambda user: Q()
    order: tuple[Any, ...] = ("pk",)
    # For `rewritten`, which gives the values that differ from a row's own.
    related: tuple[str, ...] = ()
    rewritten: Callable[[Any, User | None], dict[str, Any]] | None = None
    # The type of each JSON column.
    shapes: Mapping[str, Any] = field(default_factory=dict)
    # Holds a row that is being imported to what the product itself would make. It may change the row.
    check: Callable[[Any, checks.ImportState], None] | None = None

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    @property
    def path(self) -> str:
        return f"data/{self.label.lower()}.jsonl"

    @property
    def columns(self) -> list[Any]:
        named = {*self.fields.split(), "created_at"}
        return [
            each
            for each in self.model._meta.concrete_fields
            if each.name in named or (each.name == "id" and each.get_internal_type() == "UUIDField")
        ]


def _version(version: Version, user: User | None) -> dict[str, Any]:
    """The reason for the agent's work is what a member said in their own conversation."""
    is_known = version.user or version.mode or version.author_name
    reason = "" if version.mode_id or version.run_id else version.reason
    return {"author_name": version.author[:150] if is_known else "", "reason": reason}


def _suggestion(suggestion: Suggestion, user: User | None) -> dict[str, Any]:
    author = suggestion.author or "" if suggestion.by_person else str(suggestion.mode or _("Agent"))
    return {"author_name": author[:150], "reason": "" if suggestion.private_to_id else suggestion.reason}


def _comment(comment: Comment, user: User | None) -> dict[str, Any]:
    return {"author_name": (comment.byline if comment.status else comment.author or "")[:150]}


def _own_quote(row: MemoryItem | MemoryChange, user: User | None) -> dict[str, Any]:
    """It is from its owner's conversation."""
    return {"quote": row.quote if user and row.owner_id == user.pk else ""}


def _report(report: Any, user: User | None) -> dict[str, Any]:
    """An old one does not say whether it is private."""
    private_to = "" if report.verdicts[0].get("private_to") == "" else "the exporter"
    return {"verdicts": [{**each, "private_to": private_to} for each in report.verdicts]}


def _memories(user: User | None) -> Q:
    return visible_to(user) if user else Q(private=False)


def _of_memories(user: User | None, name: str) -> Q:
    return Q(**{f"{name}__in": MemoryItem.objects.filter(_memories(user))})


def _reports(user: User | None) -> Q:
    readable: Q = apps.get_model("review.Report").readable_by(user) if user else Q(verdicts__0__private_to="")
    return readable


def _findings(user: User | None) -> Q:
    return Q(report__in=apps.get_model("review.Report").objects.filter(_reports(user)))


# A table comes after those that it cannot do without.
TABLES = [
    Table("projects.Project", "pk", "name current_phase word_goal", without="status creator_profile"),
    Table("projects.Phase", "project", "project name guidance position binned sampled"),
    Table("projects.Persona", "project", "project name background needs objections", check=checks.persona),
    Table("documents.Image", "project", "project", without="conversation file content_type"),
    Table("documents.Attachment", "project", "project name text image", without="conversation mode"),
    Table(
        "documents.Document",
        "project",
        "project phase binned_phase name kind language brief word_goal status split_from split_name split_brief"
        " basis text position binned updated_at",
        without="digest revision save_ids run_id",
        shapes={"basis": checks.Basis},
        check=checks.document,
    ),
    Table(
        "documents.Document_builds_on",
        "from_document__project",
        "from_document to_document",
        check=checks.builds_on,
    ),
    Table(
        "documents.Version",
        "document__project",
        "document number text author_name reason name language undone updated_at",
        without="user mode run_id sealed other_basis",
        order=("document_id", "number"),
        related=("user", "mode"),
        rewritten=_version,
        check=checks.version,
    ),
    Table(
        "documents.Suggestion",
        "document__project",
        "document number start old new reason status author_name group settled_at",
        without="mode run_id new_language by_guest by_person user memory_id private_to settled_by",
        order=("document_id", "number"),
        related=("user", "mode"),
        rewritten=_suggestion,
        check=checks.suggestion,
    ),
    Table(
        "documents.Comment",
        "document__project",
        "document thread number author_name text quote start end resolved suggestion",
        without="user by_guest status mode note",
        only=lambda user: Q(status__in=["", Comment.Status.ANSWERED]),
        order=("document_id", F("thread_id").asc(nulls_first=True), "number"),
        related=("user", "mode"),
        rewritten=_comment,
        check=checks.comment,
    ),
    Table(
        "memory.MemoryItem",
        "project",
        "project content status pinned source_phase binds_only is_view contradicts withdraws last_day"
        " private quote stated_at updated_at",
        without="owner sequence source_mode suggest_global overrides consolidated search message via",
        only=_memories,
        rewritten=_own_quote,
        order=("sequence",),
        check=checks.memory,
    ),
    Table(
        "memory.MemoryItem_related_blocks",
        "memoryitem__project",
        "memoryitem document",
        only=lambda user: _of_memories(user, "memoryitem") & Q(document__project=F("memoryitem__project")),
    ),
    Table(
        "memory.MemoryChange",
        "memory__project",
        "memory project action content status binds_only private quote step undone",
        without="owner message consolidation via",
        # Not what it said before it was moved here.
        only=lambda user: _of_memories(user, "memory") & _memories(user) & Q(project=F("memory__project")),
        rewritten=_own_quote,
        check=checks.memory_change,
    ),
    Table("memory.ProjectMemory", "project", "project paused resumed_at check_drafts"),
    Table(
        "research.Source",
        "project",
        "project number url title text author published removed looked_up_as",
        check=checks.source,
    ),
    Table("translation.Translation", "document__project", "document original language"),
    Table("review.OwnJudge", "project", "project key name prompt", check=checks.judge),
    Table(
        "review.Report",
        "version__document__project",
        "version score verdicts misquoted",
        only=_reports,
        rewritten=_report,
        shapes={"verdicts": checks.Verdicts},
        check=checks.report,
    ),
    Table(
        "review.Finding",
        "report__version__document__project",
        "report rank quote start severity remarks fix suggestion",
        only=_findings,
        shapes={"remarks": checks.Remarks},
        check=checks.finding,
    ),
    Table(
        "documents.Reference",
        "project",
        "project key work identities curated corrected source attachment",
        shapes={"work": dict[str, Any], "identities": list[str]},
        check=checks.reference,
    ),
    Table(
        "documents.CitationStyle",
        "project",
        "project name uploaded_title uploaded_csl",
        check=checks.citation_style,
    ),
    Table(
        "documents.ExportSettings",
        "project",
        "project paper author language cover word_template_name word_template",
        check=checks.export_settings,
    ),
    # Nobody has agreed to pay for a reading in the other studio.
    Table(
        "story.Story",
        "project",
        "project automatic checked_at",
        without="user agreed_model task ticket stage done total error halted_at",
        check=checks.story,
    ),
    Table(
        "story.Reading",
        "story__project",
        "story document digest unread synopsis_is_due corrected synopsis passages",
        shapes={"passages": list[str]},
    ),
    Table(
        "story.Subject",
        "story__project",
        "story name aliases kind matched corrected",
        shapes={"aliases": checks.Aliases},
    ),
    Table(
        "story.Fact",
        "story__project",
        "story subject noted_as document passage start anchor text quote pinned corrected removed compared",
    ),
    Table(
        "story.Contradiction",
        "story__project",
        "story first second status judged problem fixes_second old new suggestion",
    ),
]

PRIVATE = "It is one member's own."
ACCESS = "It lets someone into this studio."
PASSING = "It is work under way, or is made again when it is needed."
LEFT_OUT = {
    **dict.fromkeys(
        [
            "conversation_import.ImportedConversation",
            "conversation_import.ImportedDocument",
            "conversation_import.KeptUpload",
            "conversation_import.MemoryReading",
            "conversations.Conversation",
            "conversations.Message",
            "conversations.Proposal",
            "conversations.Run",
            "documents.Draft",
            "documents.Notification",
            "documents.WordsWritten",
            "links.Contribution",
            "memory.HabitCheck",
            "memory.Recall",
            "protocol.Frame",
            "protocol.Home",
            "protocol.Thread",
            "protocol.ThreadRun",
        ],
        PRIVATE,
    ),
    **dict.fromkeys(
        ["accounts.ApiToken", "links.Link", "projects.Invitation", "projects.Membership"], ACCESS
    ),
    **dict.fromkeys(
        [
            "batches.Batch",
            "batches.BatchItem",
            "batches.BatchItem_suggestions",
            "research.CitationCheck",
            "documents.DocumentUpdate",
            "memory.Consolidation",
            "memory.OutdatedPassage",
        ],
        PASSING,
    ),
    **dict.fromkeys(
        ["documents.Regrouping", "documents.Replacement", "documents.Replacement_versions"],
        "It serves only Undo.",
    ),
    "documents.Version_co_authors": "They travel as names.",
}
