"""Estimating, starting and stopping a batch, and settling its suggestions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from agents.batches.models import MAX_INSTRUCTION, Batch, BatchItem
from agents.batches.steps import BatchContext, module_of
from cocreate.accounts.models import User
from cocreate.conversations.runs import count_turn
from cocreate.db.rows import find, not_found
from cocreate.documents.actions import documents_in
from cocreate.documents.editing.saving import save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import settle_suggestions
from cocreate.documents.models import Document, Suggestion
from cocreate.errors import Conflict, Refusal
from cocreate.jobs.models import Job
from cocreate.jobs.queue import enqueue
from cocreate.llm import usage
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import model_named
from cocreate.projects.actions import lock_project, projects_of
from cocreate.projects.models import Project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.server.events import announce, project_group
from cocreate.text.plain import clean_text
from cocreate.token_limits import only_project
from modes.actions import find_mode

JOB = "batch"
Kind, Status = Batch.Kind, Batch.Status


def find_batch(user: User, batch_id: UUID) -> Batch:
    return find(Batch.objects.filter(project__in=projects_of(user)), pk=batch_id)


def announce_batch(batch: Batch) -> None:
    announce(project_group(batch.project_id), {"type": "batch", "batch_id": batch.pk})


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise Refusal(str(error)) from error


def _model_for(user: User) -> Model:
    """The Assistant's, as for Write all."""
    return model_named(find_mode(user, None).model)


def estimate_batch(
    *,
    user: User,
    project: Project,
    kind: str,
    instruction: str = "",
    document_ids: Sequence[UUID] | None = None,
) -> Batch:
    """By default for all the prose. Documents that need no work are left out. Calls no model."""
    require_role(user, project.pk, EDITOR)
    instruction = clean_text(instruction, what=_("The instruction"), limit=MAX_INSTRUCTION).strip()
    if kind == Kind.INSTRUCTION and not instruction:
        raise Refusal(_("%(what)s is empty.") % {"what": _("The instruction")})
    if kind != Kind.INSTRUCTION and instruction:
        raise Refusal(_("This kind of batch takes no instruction."))
    save_typing(project.pk)
    chosen = Q(kind=Document.Kind.MARKDOWN) if document_ids is None else Q(pk__in=document_ids)
    ids = list(documents_in(project).filter(chosen).values_list("pk", flat=True))
    if len(ids) < len(set(document_ids or [])):
        raise not_found(Document)
    batch, items = Batch(project=project, user=user, kind=kind, instruction=instruction), []
    with _refusing():
        context = BatchContext(user, project, _model_for(user), instruction)
        for position, pk in enumerate(ids):
            tokens = module_of(kind).estimate_tokens(context, find(documents_in(project), pk=pk))
            if any(tokens):
                sizes = {"input_tokens": tokens.input, "output_tokens": tokens.output}
                items.append(BatchItem(batch=batch, document_id=pk, position=position, **sizes))
    if not items:
        raise Refusal(_nothing_to_do(kind))
    batch.model = str(context.model)
    with transaction.atomic():
        project.batches.filter(user=user, kind=kind, status=Status.ESTIMATED).delete()
        batch.save()
        BatchItem.objects.bulk_create(items)
    return batch


def _nothing_to_do(kind: str) -> str:
    if kind == Kind.TRANSLATION:
        return _("No paragraph has changed in the original of a translation.")
    if kind == Kind.CITATIONS:
        return _("No citation is left to check against a source whose text is available.")
    return _("Choose at least one document that has text.")


@transaction.atomic
def start_batch(*, user: User, batch: Batch, shown_for: str = "") -> Batch:
    """Also resumes one, and tries its failed documents again from where they failed.

    `shown_for` is the model whose cost the user has seen, if that is not the batch's own.
    """
    require_role(user, batch.project_id, EDITOR)
    lock_project(batch.project_id)
    batch = find(Batch.objects.select_for_update(no_key=True), pk=batch.pk)
    if batch.status == Status.RUNNING:
        return batch
    if Batch.objects.filter(project=batch.project_id, kind=batch.kind, status=Status.RUNNING).exists():
        raise Conflict(_("The same kind of work is under way in this project. Wait for it, or stop it."))
    if not batch.items.exclude(status=BatchItem.Status.DONE).update(status=BatchItem.Status.WAITING):
        raise Conflict(_("All of its documents are done."))
    with _refusing():
        usage.require_cost_shown(model := _model_for(user), shown_for or batch.model)
    count_turn(user.pk)
    batch.user, batch.model, batch.status, batch.error = user, str(model), Status.RUNNING, ""
    batch.project_only = bool(only_project())
    batch.save()
    queue_batch(batch.pk)
    announce_batch(batch)
    return batch


def queue_batch(batch_id: UUID) -> None:
    arguments = {"batch_id": str(batch_id), "language": translation.get_language() or "en"}
    enqueue(kind=JOB, lane=f"{JOB}:{batch_id}", arguments=arguments)


def end_batch(batch_id: UUID, *, status: str = Status.STOPPED, error: str = "") -> None:
    """Its job sees that within a second, and can save nothing more meanwhile."""
    if Batch.objects.filter(pk=batch_id, status=Status.RUNNING).update(status=status, error=error):
        announce_batch(Batch.objects.get(pk=batch_id))


def stop_batch(*, user: User, batch: Batch) -> Batch:
    require_role(user, batch.project_id, EDITOR)
    end_batch(batch.pk)
    return find(Batch.objects.all(), pk=batch.pk)


@transaction.atomic
def delete_batch(*, user: User, batch: Batch) -> None:
    """That stops it. Its suggestions stay."""
    require_role(user, batch.project_id, EDITOR)
    announce_batch(batch)
    batch.delete()


def settle_batch(*, user: User, batch: Batch, accept: bool) -> int:
    """All its open suggestions and no others, with one version for each document. Gives their number."""
    require_role(user, batch.project_id, EDITOR)
    own = Suggestion.objects.filter(batch_items__batch=batch, document__binned=False)
    settled = own.filter(status=Suggestion.Status.ACCEPTED if accept else Suggestion.Status.REJECTED)
    before = settled.count()
    with_open = own.filter(status=Suggestion.Status.OPEN).values("document")
    for document in Document.objects.filter(pk__in=with_open).defer("text"):
        settle_suggestions(document=document, accept=accept, author=Author(user), among=own)
    announce_batch(batch)
    return settled.count() - before


def items_of(batch: Batch) -> QuerySet[BatchItem]:
    """Each with its document's `name`, and the numbers of suggestions that it has `made` and that are `open`."""
    is_open = Q(suggestions__status=Suggestion.Status.OPEN, document__binned=False)
    counts = {"made": Count("suggestions"), "open": Count("suggestions", filter=is_open)}
    return batch.items.defer("state").annotate(name=F("document__name"), **counts).order_by("position")


@dataclass(frozen=True)
class Report:
    batch: Batch
    items: list[BatchItem]
    # Of what is left to do, on the model that would do it.
    model: str
    estimate: usage.CostEstimate | None
    spent: usage.Spending

    @property
    def progress(self) -> float:
        whole = sum(each.input_tokens for each in self.items)
        return sum(each.input_tokens * each.progress for each in self.items) / whole if whole else 1

    @property
    def done(self) -> int:
        return sum(each.status == BatchItem.Status.DONE for each in self.items)

    @property
    def failed(self) -> int:
        return sum(each.status == BatchItem.Status.FAILED for each in self.items)

    @property
    def failed_first(self) -> list[BatchItem]:
        return sorted(self.items, key=lambda each: each.status != BatchItem.Status.FAILED)

    @property
    def open_suggestions(self) -> int:
        return sum(vars(each)["open"] for each in self.items)


def report_on(batch: Batch, user: User) -> Report:
    items, spent = list(items_of(batch)), usage.totals(run_id=batch.pk)
    try:
        model = model_named(batch.model) if batch.status == Status.RUNNING else _model_for(user)
    except ModelError:
        return Report(batch, items, batch.model, None, spent)
    read = sum(each.input_tokens * (1 - each.progress) for each in items)
    written = sum(each.output_tokens * (1 - each.progress) for each in items)
    return Report(batch, items, str(model), usage.estimate_cost(model, round(read), round(written)), spent)


def stop_if_given_up(job: Job, **signal: Any) -> None:
    """Or a batch whose job has had its last attempt would seem to run for ever."""
    if job.kind == JOB and (failed := Job.objects.filter(pk=job.pk, status=Job.Status.FAILED).first()):
        end_batch(UUID(job.arguments["batch_id"]), error=failed.error)
