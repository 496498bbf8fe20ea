from dataclasses import dataclass
from uuid import UUID

from csp.decorators import csp_update
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import ensure_csrf_cookie

from agents.turns import labels
from agents.turns.attempts import STAYING, can_resend
from agents.turns.document_changes import Record
from cocreate.conversations.actions import current_messages, find_own_message
from cocreate.conversations.models import Message, Proposal, Run
from cocreate.conversations.requests import WriteAll
from cocreate.db.rows import find
from cocreate.documents.models import LANGUAGES, Attachment, Document
from cocreate.documents.planning.briefs import unwritten
from cocreate.llm import usage
from cocreate.llm.model_choice import available_models
from cocreate.projects.actions import find_project
from cocreate.projects.models import Project
from cocreate.projects.phases import phases_in
from cocreate.web.http import SignedInRequest
from cocreate.web.template_tags import icon_names
from memory.history import Chip, chips_of
from memory.project_settings import effective_settings
from modes.actions import find_mode, modes_of
from modes.presets import DEFAULT_MODE


# The editor loads an image from another host if the writer clicks on it.
@csp_update({"img-src": ["https:", "http:"]})  # type: ignore[arg-type]
@ensure_csrf_cookie
def studio(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request.user, project_id)
    member = find(project.memberships.all(), user=request.user)
    context = {
        "project": project,
        "member": member,
        "role": member.role,
        "modes": modes_of(request.user),
        "default_mode": DEFAULT_MODE,
        "languages": LANGUAGES,
        "actions": labels,
    }
    return render(request, "studio/studio.html", context)


def mode_switch(request: SignedInRequest) -> HttpResponse:
    return render(
        request, "modes/switch.html", {"modes": modes_of(request.user), "default_mode": DEFAULT_MODE}
    )


def mode_editor(request: SignedInRequest) -> HttpResponse:
    """The last entry is the form for a new one."""
    files = Prefetch("reference_files", Attachment.objects.defer("text"), to_attr="files")
    context = {
        "modes": [*modes_of(request.user).prefetch_related(files), None],
        "models": list(map(str, available_models())),
        "usual": _("The studio's model"),
        "icons": icon_names(),
    }
    return render(request, "modes/editor.html", context)


PAGE = 60


@dataclass(frozen=True)
class Attempts:
    """Where a message stands among those that were sent in its place."""

    number: int
    count: int
    first: UUID
    before: UUID | None
    after: UUID | None


@dataclass(frozen=True)
class Entry:
    message: Message
    # What its turn did to memory and what it cost, if this is the turn's last message.
    chips: list[Chip]
    usage: usage.Spending | None
    proposal: Proposal | None
    is_editable: bool
    attempts: Attempts | None
    # Its card tells of a change that did not come back with its attempt.
    is_left_out: bool
    is_partly_left_out: bool
    # The names of the documents that keep some of what another attempt at it wrote.
    mixed_documents: list[str]


def thread(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    """The fragment with the end of a mode's current conversation."""
    mode = find_mode(request.user, request.GET.get("mode"))
    project = find_project(request.user, project_id)
    messages = current_messages(user=request.user, project=project, mode=mode)
    pages = request.GET.get("pages", "")
    shown = PAGE * (int(pages[:4]) if pages.isdecimal() else 1)
    newest = list(messages.reverse()[: shown + 1])
    conversation = project.conversations.filter(user=request.user, mode=mode, current=True).first()
    run = conversation.runs.filter(message__replaced_by=None).last() if conversation else None
    context = {
        "mode": mode,
        "project": project,
        "is_shared": project.memberships.count() > 1,
        "conversation": conversation,
        "thread": _entries(newest[:shown][::-1]),
        "switches": effective_settings(request.user, project, mode),
        "has_earlier": len(newest) > shown,
        "run": run,
        "repeatable": run.message
        if run and not run.is_active and can_resend(run.message.runs.first())
        else None,
        "unwritten": _left_to_write(project, run),
    }
    return render(request, "conversations/thread.html", context)


def _left_to_write(project: Project, run: Run | None) -> int:
    if not (run and run.status == Run.Status.SUCCESS and isinstance(request := run.request, WriteAll)):
        return 0
    return sum(len(unwritten(phase)) for phase in phases_in(project).filter(pk=request.write_all))


def _entries(messages: list[Message]) -> list[Entry]:
    run_ids = {message.run_id for message in messages if message.run_id}
    chips, costs = chips_of(messages), usage.by_run(run_ids)
    proposals = {str(each.pk): each for each in Proposal.objects.filter(run__in=run_ids)}
    others = Message.objects.filter(replaced_by__in=messages, role=Message.Role.USER)
    replaced = list(others.values_list("replaced_by", "sequence", "pk", f"extra__{STAYING}"))
    first_runs = {
        run.message_id: run
        for run in Run.objects.filter(message__in=messages).only("message", "input").reverse()
    }
    records = [Record.model_validate(each.extra) for each in messages if each.role == Message.Role.USER]
    left_out = {str(pk) for each in records for pk in each.undone_versions}
    partly_back = {str(pk) for each in records for pk in each.partly_back}
    entries = []
    asked = None
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        asked = message.pk if message.role == Message.Role.USER else asked
        first = first_runs.get(message.pk)
        own = [each for each in replaced if each[0] == message.pk]
        mixed = [pk for *_row, ids in own for pk in ids or []]
        ends_turn = following is None or following.role == Message.Role.USER
        entries.append(
            Entry(
                message,
                chips=chips.get(asked, []) if ends_turn else [],
                usage=costs.get(message.run_id) if ends_turn and message.run_id else None,
                proposal=proposals.get(message.card.get("proposal_id")),
                is_editable=bool(first and first.request.typed and can_resend(first)),
                attempts=_attempts(message, [(at, pk) for _by, at, pk, _ids in own]),
                is_left_out=message.card.get("version_id") in left_out,
                is_partly_left_out=(message.card.get("version_id") or message.card.get("replacement_id"))
                in partly_back,
                mixed_documents=_names_of(mixed) if mixed else [],
            )
        )
    return entries


def _names_of(document_ids: list[str]) -> list[str]:
    return list(Document.objects.filter(pk__in=document_ids, binned=False).values_list("name", flat=True))


def _attempts(message: Message, others: list[tuple[int, UUID]]) -> Attempts | None:
    if not others:
        return None
    ids = [pk for _sequence, pk in sorted([*others, (message.sequence, message.pk)])]
    at = ids.index(message.pk)
    return Attempts(at + 1, len(ids), ids[0], before=[None, *ids][at], after=[*ids, None][at + 1])


def edit_message(request: SignedInRequest, message_id: UUID) -> HttpResponse:
    message = find_own_message(request.user, message_id)
    first = message.runs.first()
    return render(
        request,
        "conversations/edit.html",
        {"message": message, "typed": first and first.request.typed},
    )
