"""The writer's answer when a statement goes against a memory that reflection could not replace unasked."""

import uuid
from typing import Literal

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.errors import Conflict
from cocreate.projects.actions import lock_project
from cocreate.token_limits import require_whole_account
from memory.actions import FORGOTTEN, Action, announce_memory, forget, queue_outdated_search, record
from memory.models import MemoryItem

Keep = Literal["new", "old", "both"]


@transaction.atomic
def settle(*, memory: MemoryItem, keep: Keep, user: User) -> MemoryItem:
    """Gives the memory that holds. With `both`, a global one holds in the user's other projects."""
    if memory.project_id:
        lock_project(memory.project_id)
    new = MemoryItem.objects.get(pk=memory.pk)
    if not (old := new.question_for(user)):
        raise Conflict(_("That has been settled already."))
    if not old.project_id:
        require_whole_account()
    if keep == "old":
        forget(new)
        return old
    if keep == "both":
        new.contradicts, new.overrides = (None, False) if old.project_id else (old, True)
        new.stated_at = timezone.now()
        new.save()
        announce_memory(new)
        if new.overrides:
            queue_outdated_search(new)
        return new
    # The old one keeps its pin, its reach and its history.
    step, new.status = uuid.uuid4(), FORGOTTEN
    if new.withdraws:
        old.status = FORGOTTEN
    else:
        old.content, old.quote, old.message, old.source_mode = (
            new.content,
            new.quote,
            new.message,
            new.source_mode,
        )
        old.owner = new.owner if old.project_id else old.owner
    new.stated_at = old.stated_at = timezone.now()
    record(new, Action.MERGED, step=step)
    record(old, Action.FORGOTTEN if new.withdraws else Action.REPLACED, step=step)
    return old
