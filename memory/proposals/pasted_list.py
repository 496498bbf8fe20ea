"""Many proposals at once: making them from another product's list, and approving or dismissing them."""

from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext as _
from ninja import Field, Schema

from cocreate.accounts.models import User
from cocreate.db.transactions import in_batches
from cocreate.errors import Refusal
from cocreate.llm.tokens import sentences_of
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from memory.actions import PROPOSED, memories_for, memories_in, remember, revise
from memory.import_export import MOST, pasted_statements
from memory.models import MAX_LENGTH
from memory.project_settings import require_unpaused
from memory.secret_check import secrets_among
from memory.secret_formats import holds_secret


class Proposed(Schema):
    proposed: int
    known: int = Field(description="Those that a memory says already, or that you have dismissed before.")
    secrets: int = Field(description="Those that were left out because they hold a password or a key.")


def propose_list(*, user: User, project: Project, text: str) -> Proposed:
    """Each as it is written. Until it is approved, only the user sees it."""
    require_unpaused(project)
    lines = (" ".join(each.split()) for each in pasted_statements(text))
    pieces = (piece for line in lines for piece in (sentences_of(line) if len(line) > MAX_LENGTH else [line]))
    statements = list(dict.fromkeys(filter(None, pieces)))
    if not 0 < len(statements) <= MOST:
        message = _("The list holds %(count)d memories. It must hold from 1 to %(most)d.")
        raise Refusal(message % {"count": len(statements), "most": MOST})
    plain = [each for each in statements if not holds_secret(each)]
    secrets = set(secrets_among(plain, user=user))
    known = set(memories_for(user, project).values_list("content", flat=True))
    safe = [each for each in plain if each not in secrets]
    new = [each for each in safe if each not in known]

    def proposing() -> Iterator[object]:
        for content in new:
            yield remember(user=user, project=project, content=content, status=PROPOSED, private=True)

    in_batches(proposing())
    return Proposed(proposed=len(new), known=len(safe) - len(new), secrets=len(statements) - len(safe))


def settle_proposals(*, user: User, project: Project, ids: list[UUID] | None, status: str) -> int:
    """Oldest first, as if each were clicked. Gives their number."""
    waiting = memories_in(user, project).filter(status=PROPOSED)
    wanted = None if ids is None else set(ids)
    settled = []

    def settling() -> Iterator[object]:
        for pk in list(waiting.values_list("pk", flat=True)):
            lock_project(project.pk)
            if (wanted is None or pk in wanted) and (memory := waiting.filter(pk=pk).first()):
                settled.append(pk)
                yield revise(memory=memory, status=status, by=user)

    in_batches(settling())
    return len(settled)
