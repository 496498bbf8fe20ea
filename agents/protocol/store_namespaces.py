"""The three namespaces of the store that are the studio's own memories, custom actions and reference files.

In `last_seen` each keeps what the client last had from there, so that a write never deletes what it has not seen.
Memories need no such care, because forgetting can be undone.
"""

import hashlib
from abc import ABC, abstractmethod
from contextlib import suppress
from uuid import UUID, uuid5

from django.utils.translation import gettext as _
from pydantic import RootModel

from agents.protocol.assistants import BUILT_IN, FoundAssistant, assistant_named, ensure_home, home_of
from agents.protocol.schemas import Body, ContextDocument, Json, parsed
from cocreate.accounts.models import User
from cocreate.accounts.tokens import digest_of
from cocreate.documents.files.attachments import add_reference_file, remove_attachment
from cocreate.errors import Forbidden
from cocreate.projects.actions import projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from memory.actions import active_memories, clean_content, forget, memories_in, remember, secret_refusal
from memory.models import MemoryItem
from memory.secret_check import secrets_among
from modes.actions import delete_quick_action, save_quick_action
from modes.models import QuickAction


class StudioNamespace(ABC):
    def __init__(self, user: User) -> None:
        self.user = user
        self.last_seen: Json = {}

    @abstractmethod
    def value(self) -> Json | None:
        """None if it is empty."""

    @abstractmethod
    def write(self, value: Json) -> None: ...


class Reflections(Body):
    styleRules: list[str] = []
    content: list[str] = []


class Memories(StudioNamespace):
    """A memory has no category, so the style rules are those that the client last wrote as such."""

    def __init__(self, user: User, place: Project | FoundAssistant) -> None:
        super().__init__(user)
        self.place = place

    def value(self) -> Json | None:
        project = self.place if isinstance(self.place, Project) else home_of(self.user, self.place)
        memories = active_memories(self.user, project) if project else memories_in(self.user, None)
        texts = list(memories.filter(status=MemoryItem.Status.ACTIVE).values_list("content", flat=True))
        rules = [text for text in texts if digest_of(text) in self.last_seen.get("styleRules", [])]
        return (
            {"styleRules": rules, "content": [text for text in texts if text not in rules]} if texts else None
        )

    def refuse_secrets(self, value: Json) -> None:
        """Among the new ones. It may call the model, so no transaction must be open."""
        given, known = parsed(Reflections, value), parsed(Reflections, self.value() or {})
        if secrets_among(list({*given.styleRules, *given.content} - set(known.content)), user=self.user):
            raise secret_refusal()

    def write(self, value: Json) -> None:
        given = parsed(Reflections, value)
        rules, facts = ([clean_content(text) for text in each] for each in (given.styleRules, given.content))
        project = self.place if isinstance(self.place, Project) else ensure_home(self.user, self.place)
        require_role(self.user, project.pk, EDITOR)
        known = {memory.content: memory for memory in active_memories(self.user, project)}
        # Another member's is never forgotten for being left out, since this client may not have seen it.
        for memory in (
            active_memories(self.user, project).filter(pinned=False, owner=self.user).exclude(project=None)
        ):
            if memory.content not in [*rules, *facts]:
                forget(memory)
        for text in [*rules, *facts]:
            if text not in known:
                remember(user=self.user, project=project, content=text)
        # Not the words, which would outlast the memory's erasure.
        self.last_seen = {"styleRules": list(map(digest_of, rules))}


class Action(Body):
    title: str
    prompt: str
    includeReflections: bool = True
    includePrefix: bool = True
    includeRecentHistory: bool = True


# The model's fields, by Open Canvas's names.
ACTION_FIELDS = {
    "title": "title",
    "prompt": "prompt",
    "includeReflections": "include_memories",
    "includePrefix": "include_preamble",
    "includeRecentHistory": "include_history",
}


def _as_uuid(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None


def action_key(user: User, client_id: str) -> UUID:
    """The id itself if it is one of the user's actions, and otherwise one that is made from it."""
    key = _as_uuid(client_id)
    return key if key and user.quick_actions.filter(pk=key).exists() else uuid5(user.pk, client_id)


class Actions(StudioNamespace):
    def value(self) -> Json | None:
        ids = {action_key(self.user, id): id for id in self.last_seen}
        self.last_seen = {
            ids.get(action.pk, str(action.pk)): {
                name: getattr(action, field) for name, field in ACTION_FIELDS.items()
            }
            for action in self.user.quick_actions.all()
        }
        return {id: {"id": id, **action} for id, action in self.last_seen.items()} or None

    def write(self, value: Json) -> None:
        given = parsed(RootModel[dict[str, Action]], value).model_dump()
        for id in {*self.last_seen, *given}:
            key = action_key(self.user, id)
            stored = self.user.quick_actions.filter(pk=key).first()
            if id not in given and stored:
                delete_quick_action(stored)
            elif id in given and given[id] != self.last_seen.get(id):
                fields = {field: given[id][name] for name, field in ACTION_FIELDS.items()}
                save_quick_action(stored or QuickAction(id=key, owner=self.user), **fields)
        self.last_seen = given


class ContextDocuments(Body):
    documents: list[ContextDocument] = []


def _digest(document: ContextDocument) -> str:
    return hashlib.sha256(document.model_dump_json().encode()).hexdigest()


class ReferenceFiles(StudioNamespace):
    """Only a file's text is kept. `last_seen` gives the file's id for the digest of each form that the client has."""

    def __init__(self, user: User, assistant: FoundAssistant) -> None:
        super().__init__(user)
        self.mode = assistant.mode

    def _served(self) -> dict[str, ContextDocument]:
        files = list(self.mode.reference_files.all()) if self.mode else []
        return {str(file.pk): ContextDocument(name=file.name, type="text", data=file.text) for file in files}

    def value(self) -> Json | None:
        served = self._served()
        self.last_seen = {digest: id for digest, id in self.last_seen.items() if id in served}
        self.last_seen |= {_digest(document): id for id, document in served.items()}
        return {"documents": [document.model_dump() for document in served.values()]} if served else None

    def write(self, value: Json) -> None:
        if not self.mode:
            raise Forbidden(_("A graph's own assistant cannot be changed. Create one of your own."))
        given = {_digest(document): document for document in parsed(ContextDocuments, value).documents}
        kept = {self.last_seen[digest] for digest in given if digest in self.last_seen}
        for file in self.mode.reference_files.filter(pk__in={*self.last_seen.values()} - kept):
            remove_attachment(user=self.user, attachment=file)
        self.last_seen = {digest: id for digest, id in self.last_seen.items() if id in kept}
        present = {_digest(document) for document in self._served().values()}
        for digest, document in given.items():
            if digest not in {*self.last_seen, *present}:
                self.last_seen[digest] = str(
                    add_reference_file(user=self.user, mode=self.mode, upload=document.upload()).pk
                )


def studio_namespace(user: User, namespace: list[str], key: str) -> StudioNamespace | None:
    match namespace, key:
        case ["memories", owner], "reflection" if owner in BUILT_IN or _as_uuid(owner):
            project = projects_of(user).filter(pk=owner).first() if _as_uuid(owner) else None
            return Memories(user, project or assistant_named(user, owner))
        case ["custom_actions", _user], "actions":
            return Actions(user)
        case ["context_documents"], owner if owner in BUILT_IN or _as_uuid(owner):
            return ReferenceFiles(user, assistant_named(user, owner))
    return None
