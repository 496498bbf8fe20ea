"""A project's memory settings: the pause, and the draft check. Paused, memory is neither read nor written."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.models import Conversation
from cocreate.db.prepared import prepared
from cocreate.errors import Conflict
from cocreate.llm.model_choice import chosen_model
from cocreate.projects.models import Project
from cocreate.server.events import announce, project_group, user_group
from memory.models import ProjectMemory
from modes.models import AgentMode

CHANGED = {"type": "memory", "memory_id": None}


def stored_settings(project: Project) -> ProjectMemory:
    return ProjectMemory.objects.filter(project=project).first() or ProjectMemory(project=project)


@prepared
def _paused(project_id: UUID) -> QuerySet[ProjectMemory, tuple[bool]]:
    return ProjectMemory.objects.filter(pk=project_id, paused=True).values_list("paused")


def is_paused(conversation: Conversation) -> bool:
    return conversation.memory_paused or bool(_paused(conversation.project_id))


def require_unpaused(project: Project) -> None:
    if stored_settings(project).paused:
        raise Conflict(_("Memory is paused in this project: it is neither used nor added to."))


def checks_drafts(project: Project) -> bool:
    if (chosen := stored_settings(project).check_drafts) is not None:
        return chosen
    model = chosen_model(small=True)
    return model is not None and not model.capabilities.needs_guidance


def effective_settings(user: User, project: Project, mode: AgentMode) -> dict[str, bool]:
    current = project.conversations.filter(user=user, mode=mode, current=True)
    return {
        "paused": stored_settings(project).paused,
        "check_drafts": checks_drafts(project),
        "conversation_paused": current.filter(memory_paused=True).exists(),
    }


def update_settings(*, project: Project, **values: bool | None) -> None:
    resumes = values.get("paused") is False and stored_settings(project).paused
    changes = {**values, "resumed_at": timezone.now()} if resumes else values
    ProjectMemory.objects.update_or_create(project=project, defaults=changes)
    announce(project_group(project.pk), CHANGED)


def pause_conversation(conversation: Conversation, *, paused: bool) -> None:
    conversation.memory_paused = paused
    conversation.save(update_fields=["memory_paused"])
    announce(user_group(conversation.user_id), CHANGED)
