"""The part of a prompt that tells of the project. It changes often, so it goes with the newest message only."""

from collections.abc import Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from agents.graph.state import State, newest_message
from agents.prompting.guidance_choice import guidance_for
from agents.prompting.source_context import sources_note
from agents.prompting.story_notes import nearest_first, story_notes
from agents.prompting.tags import comments_on, excerpt
from agents.prompting.untrusted_content import holds_untrusted_content, unseen_images
from agents.turns.snapshot import GIST, IndexEntry, Snapshot, Texts
from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate, head
from cocreate.text.counts import count_words
from cocreate.text.prompts import prompt
from modes.presets import READER_MODE

# In tokens, however large the window.
LONGEST_INDEX = 4000
# The agent can go through fewer documents itself.
MANY = 4


def documents_to_show(snapshot: Snapshot, model: Model, state: State) -> list[IndexEntry]:
    """The open one, those that the message names after an @, and any that the Reader needs."""
    open_id = _open_id(state)
    shown = [each for each in snapshot.documents if each.id == open_id]
    shown += named_in(newest_message(state).text, snapshot.documents, prefix="@")
    if state.get("mode") == READER_MODE:
        shown += guidance_for(model).audience_documents([each for each in snapshot.documents if each.length])
    return list(dict.fromkeys(shown))


def project_context(
    snapshot: Snapshot,
    texts: Texts,
    model: Model,
    state: State,
    *,
    budget: int,
    writes: Document | None,
    tools: bool,
) -> tuple[str, list[str]]:
    """Also gives the names of the documents and files that were too long to show whole."""
    guidance, shown = guidance_for(model), [entry for entry, _text in texts.documents]
    parts = [f"Today: {texts.today:%A, %Y-%m-%d}", f"Project: {snapshot.name}"]
    if snapshot.is_viewer:
        parts.append(prompt(__file__, "viewer"))
    parts += _phase(snapshot, writes, budget // 6)
    if guidance.shows_index(writes):
        parts.append(_index(snapshot.documents, _open_id(state), min(budget // 3, LONGEST_INDEX)))
    if tools and not snapshot.is_viewer and sum(bool(each.length) for each in snapshot.documents) >= MANY:
        parts.append(prompt(__file__, "many_documents", label=_("One instruction for many…")))
    names = {
        "Attachments": snapshot.attachment_names,
        "Personas": [name for name, _portrait in snapshot.personas.values()],
    }
    parts += [f"{label}: {head(', '.join(each), budget // 16)}" for label, each in names.items() if each]
    if snapshot.sources:
        message, exposed = newest_message(state).text, holds_untrusted_content(snapshot, state["_messages"])
        parts.append(
            sources_note(snapshot.sources, message, exposed=exposed, tools=tools, budget=budget // 8)
        )
    if state.get("mode") == READER_MODE:
        others = [each for each in snapshot.documents if each.length and each not in shown]
        parts += guidance.audience_openings(others, budget // 5)
    parts += [
        f'Brief of "{each.name}": {head(each.brief, budget // 10)}'
        for each in shown[:1]
        if len(each.brief) > GIST
    ]
    if seen := [f'"{file.name}"' for file in texts.files if file.jpeg]:
        parts.append(f"The attached images that you see, in order: {', '.join(seen)}")
    parts += [f'You cannot see the attached image "{name}".' for name in unseen_images(texts.files)]
    if texts.unread:
        parts.append("The writer recently told other modes:")
        parts += [
            f"- to {mode}: {head(words, budget // 4 // len(texts.unread))}" for mode, words in texts.unread
        ]
    parts += _rejections(snapshot, budget // 8)
    comments = (
        comments_on(each.name, texts.comments.get(each.id, []), budget // 5 // len(shown)) for each in shown
    )
    parts += filter(None, comments)
    left = budget - estimate("\n".join(parts))
    # They change with each message, so they come last. They take only a quarter from texts that need the room.
    needed = sum(estimate(text) + 100 for _entry, text in texts.documents) if texts.notes else 0
    share = max(left // 4, min(left - needed, left // 2))
    focus = writes.pk if writes else _open_id(state)
    notes = story_notes(snapshot, texts, state, focus=focus, tools=tools, budget=share)
    quoted, excerpted = _quoted(texts, left - estimate(notes), tools=tools)
    return "<context>\n" + "\n".join(filter(None, [*parts, *quoted, notes])) + "\n</context>", excerpted


def _open_id(state: State) -> UUID | None:
    return UUID(artifact["id"]) if (artifact := state.get("artifact")) else None


def _quoted(texts: Texts, budget: int, *, tools: bool) -> tuple[list[str], list[str]]:
    """Each text gets an equal share of what those before it have left."""
    sources = [("document", entry.name, text, not entry.is_code) for entry, text in texts.documents]
    sources += [("attachment", file.name, file.text, False) for file in texts.files if not file.is_image]
    parts: list[str] = []
    excerpted = []
    for number, (tag, name, text, is_prose) in enumerate(sources):
        share = (budget - estimate("\n".join(parts))) // (len(sources) - number) - 2 * estimate(name) - 50
        if estimate(text) > share:
            excerpted.append(name)
        elif is_prose and text.strip():
            # A model cannot count, and a writer's limits are in words.
            parts.append(f'Words in "{name}": {count_words(text)}')
        if text.strip():
            parts.append(excerpt(tag, name, text, share, tools=tools))
    return parts, excerpted


def _phase(snapshot: Snapshot, writes: Document | None, budget: int) -> list[str]:
    """That of the document being written, else the current one."""
    if not (phases := snapshot.phases):
        return []
    if own := next((each for each in phases if writes and each.id == writes.phase_id), None):
        return [f"The document's phase: {own.name}. {head(own.guidance, budget)}".strip()]
    current = snapshot.current_phase or phases[0]
    lines = [
        f"Phases: {head(', '.join(each.name for each in phases), budget // 3)}",
        f"Current phase: {current.name}",
    ]
    return [*lines, f"In this phase: {head(current.guidance, budget)}"] if current.guidance else lines


def _rejections(snapshot: Snapshot, budget: int) -> list[str]:
    listed = "".join(
        f'- in "{name}": "{old}" to "{new}"\n' for name, old, new in snapshot.rejected_suggestions
    )
    lines = head(listed, budget)
    kept = lines[: lines.rfind("\n") + 1].strip()
    return [f"The writer rejected these suggestions, so do not make them again:\n{kept}"] if kept else []


def _index(documents: Sequence[IndexEntry], open_id: UUID | None, budget: int) -> str:
    def line(document: IndexEntry, *, with_gist: bool) -> str:
        notes = [
            "OPEN" if document.id == open_id else "",
            document.phase,
            f"{document.length} characters" if document.length else "empty",
            "may be out of date" if document.is_outdated else "",
        ]
        about = f": {document.gist}" if with_gist and document.gist else ""
        return f'- "{document.name}" ({", ".join(filter(None, notes))}){about}'

    if not documents:
        return "Documents: none yet"
    ordered = sorted(documents, key=lambda document: document.id != open_id)
    for with_gist in (True, False):
        lines = {each.id: line(each, with_gist=with_gist) for each in ordered}
        if estimate(listed := "\n".join(lines.values())) <= budget:
            return f"Documents:\n{listed}"
    nearest = nearest_first(documents, open_id)
    count = head("\n".join(lines[each.id] for each in nearest), budget).count("\n")
    chosen = {each.id for each in nearest[:count]}
    kept = [text for id, text in lines.items() if id in chosen]
    return "\n".join(["Documents:", *kept, f"- and {len(documents) - len(kept)} more"])
