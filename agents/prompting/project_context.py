"""The volatile part of a prompt, which goes with the newest message only."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F
from django.db.models.functions import Left, Length
from django.utils import timezone
from django.utils.text import Truncator

from agents.graph.state import State
from agents.prompting.comments import open_comments
from agents.prompting.guidance import guidance_for
from agents.prompting.tags import excerpt
from agents.prompting.untrusted_content import unseen_images
from agents.turns.context import Viewpoint
from cocreate.documents.actions import documents_in
from cocreate.documents.models import Attachment, Document, Suggestion
from cocreate.documents.planning.briefs import for_lags, lag_of
from cocreate.documents.search import named_in
from cocreate.llm.tokens import estimate, head
from cocreate.projects.phases import phases_in
from cocreate.projects.roles import VIEWER, role_in
from cocreate.text.counts import count_words
from cocreate.text.prompts import prompt
from memory.recall import unread_words
from modes.presets import READER_MODE

GIST = 80


@dataclass(frozen=True)
class Briefing:
    text: str
    # The names of documents that were too long to show whole.
    excerpted: list[str]


def brief(
    view: Viewpoint,
    state: State,
    message: str,
    files: Sequence[Attachment],
    *,
    budget: int,
    writes: Document | None,
) -> Briefing:
    listed = documents_in(view.project).only("project", "name", "brief", "basis")
    index = for_lags(
        listed.annotate(length=Length("text"), opening=Left("text", 2 * GIST), phase_name=F("phase__name"))
    )
    open_id = UUID(artifact["id"]) if (artifact := state.get("artifact")) else None
    wanted = [each for each in index if each.pk == open_id] + named_in(message, index, prefix="@")
    guidance, about_audience = guidance_for(view.model), list[str]()
    if view.mode.name == READER_MODE:
        written = [each for each in index if each.__dict__["length"]]
        more, about_audience = guidance.audience(written, wanted, budget // 5)
        wanted += more
    shown: list[Document | Attachment] = [
        *dict.fromkeys(wanted),
        *(file for file in files if not file.image_id),
    ]

    parts = [f"Today: {timezone.localdate():%A, %Y-%m-%d}", f"Project: {view.project.name}"]
    if role_in(view.user, view.project.pk) == VIEWER:
        parts.append(prompt(__file__, "viewer"))
    parts += _phase(view, writes, budget // 6)
    if guidance.shows_index(writes):
        parts.append(_index(index, open_id, budget // 3))
    parts += _others(view, budget // 16) + about_audience
    parts += [
        f'Brief of "{each.name}": {head(each.brief, budget // 10)}'
        for each in wanted[:1]
        if len(each.brief) > GIST
    ]
    unseen = unseen_images(view, files)
    if seen := [f'"{file.name}"' for file in files if file.image_id and file not in unseen]:
        parts.append(f"The attached images that you see, in order: {', '.join(seen)}")
    parts += [f'You cannot see the attached image "{file.name}".' for file in unseen]
    uses_memory = state.get("memory_context") is not None
    if uses_memory and (unread := unread_words(view.user, view.project, outside=view.mode)):
        share = budget // 4 // len(unread)
        parts.append("The writer recently told other modes:")
        parts += [f"- to {each.conversation.mode.name}: {head(each.content, share)}" for each in unread]
    parts += _verdicts(view, budget // 8)
    commented = [each for each in shown if isinstance(each, Document)]
    parts += filter(None, (open_comments(each, budget // 5 // len(commented)) for each in commented))

    excerpted = []
    for number, document in enumerate(shown):
        share = (
            (budget - estimate("\n".join(parts))) // (len(shown) - number) - 2 * estimate(document.name) - 50
        )
        if estimate(document.text) > share:
            excerpted.append(document.name)
        elif isinstance(document, Document) and document.text.strip() and not document.is_code:
            # A model cannot count, and a writer's limits are in words.
            parts.append(f'Words in "{document.name}": {count_words(document.text)}')
        if document.text.strip():
            parts.append(
                excerpt(
                    "document" if isinstance(document, Document) else "attachment",
                    document.name,
                    document.text,
                    share,
                )
            )
    return Briefing("<context>\n" + "\n".join(parts) + "\n</context>", excerpted)


def _phase(view: Viewpoint, writes: Document | None, budget: int) -> list[str]:
    """That of the document being written, else the current one, which a tool may just have changed."""
    phases = list(phases_in(view.project))
    if not phases:
        return []
    if own := next((each for each in phases if writes and each.pk == writes.phase_id), None):
        return [f"The document's phase: {own.name}. {head(own.guidance, budget)}".strip()]
    view.project.refresh_from_db(fields=["current_phase"])
    current = view.project.current_phase or phases[0]
    lines = [
        f"Phases: {head(', '.join(each.name for each in phases), budget // 3)}",
        f"Current phase: {current.name}",
    ]
    return [*lines, f"In this phase: {head(current.guidance, budget)}"] if current.guidance else lines


def _others(view: Viewpoint, budget: int) -> list[str]:
    lists = {
        "Attachments": view.files.filter(image=None, mode=None).reverse().values_list("name", flat=True),
        "Personas": view.project.personas.values_list("name", flat=True),
    }
    return [f"{label}: {head(', '.join(names), budget)}" for label, names in lists.items() if names]


def _verdicts(view: Viewpoint, budget: int) -> list[str]:
    rejected = Suggestion.objects.filter(
        document__in=documents_in(view.project), status=Suggestion.Status.REJECTED
    ).exclude(old=F("new"))
    newest = rejected.order_by("-created_at").values_list("document__name", "old", "new")[:20]
    lines = head(
        "".join(f'- in "{name}": "{old[:80]}" to "{new[:80]}"\n' for name, old, new in newest), budget
    )
    kept = lines[: lines.rfind("\n") + 1].strip()
    return [f"The writer rejected these suggestions, so do not make them again:\n{kept}"] if kept else []


def _index(documents: Sequence[Document], open_id: UUID | None, budget: int) -> str:
    def line(document: Document, *, gist: bool) -> str:
        length, opening = document.__dict__["length"], document.__dict__["opening"]
        notes = ["OPEN"] if document.pk == open_id else []
        notes += filter(None, [document.__dict__["phase_name"]])
        notes.append(f"{length} characters" if length else "empty")
        notes += ["may be out of date"] if lag_of(document) else []
        about = Truncator(" ".join((document.brief or opening).split())).chars(GIST) if gist else ""
        return f'- "{document.name}" ({", ".join(notes)})' + (f": {about}" if about else "")

    if not documents:
        return "Documents: none yet"
    documents = sorted(documents, key=lambda document: document.pk != open_id)
    for gist in (True, False):
        lines = "\n".join(line(document, gist=gist) for document in documents)
        if estimate(lines) <= budget:
            return f"Documents:\n{lines}"
    kept = head(lines, budget).splitlines()[:-1]
    return "\n".join(["Documents:", *kept, f"- and {len(documents) - len(kept)} more"])
