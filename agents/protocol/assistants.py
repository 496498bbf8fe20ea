"""Assistants are modes. Each graph also has a built-in one, named after it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid4, uuid5

from django.db import transaction
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.protocol.models import Assistant, Home
from agents.protocol.schemas import Json
from cocreate.accounts.models import User
from cocreate.errors import Conflict, Forbidden, NotFound, Refusal
from cocreate.projects.actions import create_project, projects_of
from cocreate.projects.models import Project
from cocreate.text.plain import clean_line
from cocreate.token_limits import only_project
from modes.actions import archive_mode, create_mode, modes_of, update_mode
from modes.models import AgentMode

GRAPHS = {
    "agent": "agents.graph.graph.agent",
    "reflection": "memory.reflection.graph.reflection",
    "thread_title": "cocreate.conversations.titles.thread_title",
    "summarizer": "cocreate.conversations.summaries.summarizer",
    "web_search": "agents.research.web_search.web_search",
}


@dataclass(frozen=True)
class FoundAssistant:
    id: UUID
    graph_id: str
    # None for a graph's own assistant.
    row: Assistant | None = None

    @property
    def mode(self) -> AgentMode | None:
        return self.row.mode if self.row else None

    @property
    def home_key(self) -> UUID:
        """Assistants that no client made share one home."""
        return self.id if self.row and self.row.made_by_client else BUILT_IN["agent"].id


BUILT_IN = {name: FoundAssistant(uuid5(NAMESPACE_URL, f"cocreate:graph:{name}"), name) for name in GRAPHS}


def _of_mode(mode: AgentMode) -> FoundAssistant:
    row = getattr(mode, "assistant", None) or Assistant(mode=mode)
    return FoundAssistant(mode.pk, row.graph_id, row)


def assistants_of(user: User) -> list[FoundAssistant]:
    """The newest first."""
    modes = modes_of(user).select_related("assistant").order_by("-created_at")
    return [*map(_of_mode, modes), *BUILT_IN.values()]


def find_assistant(user: User, assistant_id: UUID | str) -> FoundAssistant:
    for each in assistants_of(user):
        if str(each.id) == str(assistant_id):
            return each
    raise NotFound(_("No such %(thing)s.") % {"thing": _("assistant")})


def assistant_named(user: User, name: str) -> FoundAssistant:
    """A run names its assistant by id, or by its graph."""
    try:
        return BUILT_IN.get(name) or find_assistant(user, UUID(name))
    except ValueError:
        raise Refusal(_no_graph(name)) from None


def _no_graph(name: str) -> str:
    return _("There is no graph “%(name)s”. The graphs are: %(graphs)s.") % {
        "name": name,
        "graphs": ", ".join(GRAPHS),
    }


def record_of(assistant: FoundAssistant) -> Json:
    record: Json = {"assistant_id": str(assistant.id), "graph_id": assistant.graph_id}
    if not (row := assistant.row):
        always = datetime.fromtimestamp(0, UTC).isoformat()
        record |= {"name": assistant.graph_id, "description": None, "config": {}, "context": {}, "version": 1}
        return record | {"metadata": {"created_by": "system"}, "created_at": always, "updated_at": always}
    mode, config = row.mode, row.config
    context = config.get("configurable", {})
    if mode.system_prompt or context.get("systemPrompt"):
        context = {**context, "systemPrompt": mode.system_prompt}
        config = {**config, "configurable": context}
    return record | {
        "name": mode.label,
        "description": mode.tooltip or None,
        "config": config,
        "context": context,
        "metadata": row.metadata if row.made_by_client else {"mode": mode.name, **row.metadata},
        "version": row.version,
        "created_at": mode.created_at.isoformat(),
        "updated_at": mode.updated_at.isoformat(),
    }


@transaction.atomic
def create_assistant(
    *, user: User, assistant_id: UUID | None, reuse: bool, name: str, **fields: Any
) -> FoundAssistant:
    assistant_id = assistant_id or uuid4()
    own = next((each for each in assistants_of(user) if each.id == assistant_id), None)
    if own and reuse:
        return own
    mode = AgentMode.objects.filter(pk=assistant_id).first()
    if own or (mode and mode.owner_id != user.pk):
        raise Conflict(_("That id is taken."))
    if mode:
        update_mode(user=user, mode=mode, archived=False, system_prompt="", description="")
    mode = mode or create_mode(user=user, id=assistant_id, display_name=name)
    return _saved(user, Assistant(mode=mode, made_by_client=True), name=name, **fields)


@transaction.atomic
def update_assistant(
    *, user: User, assistant: FoundAssistant, metadata: Json, **fields: Any
) -> FoundAssistant:
    row = _editable(assistant)
    row.versions = _with_studios_changes(assistant)
    row.version = len(row.versions) + 1
    return _saved(user, row, metadata=metadata, **fields)


def versions_of(assistant: FoundAssistant) -> list[Json]:
    return (assistant.row and assistant.row.versions) or [record_of(assistant)]


def _with_studios_changes(assistant: FoundAssistant) -> list[Json]:
    """The versions, and one more if the prompt has been changed in the studio, so that it is not lost."""
    versions, now = versions_of(assistant), record_of(assistant)
    prompts = [each["context"].get("systemPrompt") for each in [*versions, now]]
    return versions if prompts[-1] in prompts[:-1] else [*versions, {**now, "version": len(versions) + 1}]


@transaction.atomic
def choose_version(*, user: User, assistant: FoundAssistant, version: int) -> FoundAssistant:
    row = _editable(assistant)
    if not (old := next((each for each in versions_of(assistant) if each["version"] == version), None)):
        raise NotFound(_("No such %(thing)s.") % {"thing": _("version")})
    row.versions = _with_studios_changes(assistant)
    prompt, description = old["context"].get("systemPrompt") or "", old["description"] or ""
    name = row.mode.display_name if old["name"] == row.mode.label else old["name"]
    update_mode(user=user, mode=row.mode, display_name=name, description=description, system_prompt=prompt)
    row.version, row.graph_id, row.config, row.metadata = (
        version,
        old["graph_id"],
        old["config"],
        old["metadata"],
    )
    row.save()
    return _of_mode(row.mode)


def delete_assistant(*, user: User, assistant: FoundAssistant) -> None:
    archive_mode(user=user, mode=_editable(assistant).mode)


def _editable(assistant: FoundAssistant) -> Assistant:
    if not assistant.row:
        raise Forbidden(_("A graph's own assistant cannot be changed. Create one of your own."))
    return assistant.row


def _saved(
    user: User,
    row: Assistant,
    *,
    graph_id: str | None,
    name: str | None,
    description: str | None,
    config: Json,
    metadata: Json,
) -> FoundAssistant:
    """A config with no `systemPrompt`, or the same as last time, leaves the prompt that the studio may have changed."""
    if graph_id is not None and graph_id not in GRAPHS:
        raise NotFound(_no_graph(graph_id))
    changes = {}
    if name is not None:
        changes["display_name"] = clean_line(name, what=_("The name"), limit=50)
    if isinstance(about := metadata.get("description") if description is None else description, str):
        changes["description"] = Truncator(about).chars(300)
    given, last = config.get("configurable", {}), row.config.get("configurable", {})
    if "systemPrompt" in given and given["systemPrompt"] != last.get("systemPrompt", ...):
        changes["system_prompt"] = given["systemPrompt"] or ""
        if not isinstance(changes["system_prompt"], str):
            raise Refusal(_("systemPrompt must be text."))
    update_mode(user=user, mode=row.mode, **changes)
    row.graph_id, row.config = graph_id or row.graph_id, config or row.config
    row.metadata = {**row.metadata, **metadata}
    saved = FoundAssistant(row.mode.pk, row.graph_id, row)
    row.versions = [*row.versions, record_of(saved)]
    row.save()
    return saved


def home_of(user: User, assistant: FoundAssistant) -> Project | None:
    if only_project():
        return projects_of(user).first()
    homes = Home.objects.filter(user=user, assistant_id=assistant.home_key)
    return projects_of(user).filter(pk__in=homes.values("project")).first()


@transaction.atomic
def ensure_home(user: User, assistant: FoundAssistant) -> Project:
    """One that was put in the bin stays there."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if not (project := home_of(user, assistant)):
        name = assistant.mode if assistant.mode and assistant.home_key == assistant.id else "LangGraph"
        project = create_project(user=user, name=str(name))
        Home.objects.update_or_create(
            user=user, assistant_id=assistant.home_key, defaults={"project": project}
        )
    return project
