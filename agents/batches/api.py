from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from agents.batches import actions
from agents.batches.models import Batch, BatchItem
from cocreate.documents.feedback.suggestions_api import Verdict
from cocreate.projects.actions import find_project
from cocreate.web.http import SignedInRequest

router = Router(tags=["work on many documents"])


class BatchIn(Schema):
    kind: Batch.Kind = Batch.Kind.INSTRUCTION
    instruction: str = Field(
        "", description="For the kind `instruction`, such as “British spelling throughout”."
    )
    document_ids: list[UUID] | None = Field(None, max_length=5000, description="By default, all the prose.")


class BatchSummary(Schema):
    id: UUID
    kind: Batch.Kind
    instruction: str
    status: Batch.Status
    error: str = Field(description="Why it stopped by itself.")
    created_at: datetime


class BatchTokens(Schema):
    input_tokens: int
    output_tokens: int
    cost: float | None = Field(description="In US dollars. Null if the model's price is not known.")


class BatchDocument(Schema):
    document_id: UUID
    name: str
    status: BatchItem.Status
    error: str = Field(description="Why its last step failed.")
    suggestions: int = Field(validation_alias="made")
    open_suggestions: int = Field(validation_alias="open")
    left_out: int = Field(description="Changes that had no place, or whose passage was edited meanwhile.")


class BatchOut(BatchSummary):
    model: str
    estimate: BatchTokens | None = Field(description="For what is left to do. Null if no model is set up.")
    spent: BatchTokens
    progress: float = Field(description="From 0 to 1.")
    documents: list[BatchDocument]


class BatchSettled(Schema):
    count: int


def _described(request: SignedInRequest, batch: Batch) -> dict[str, Any]:
    report = actions.report_on(batch, request.user)
    return {**vars(batch), **vars(report), "progress": report.progress, "documents": report.items}


@router.get("/projects/{project_id}/batches", response=list[BatchSummary])
@paginate
def list_batches(request: SignedInRequest, project_id: UUID) -> QuerySet[Batch]:
    return find_project(request.user, project_id).batches.all()


@router.post("/projects/{project_id}/batches", response={201: BatchOut})
def estimate_batch(request: SignedInRequest, project_id: UUID, body: BatchIn) -> dict[str, Any]:
    """Gives the cost, and spends nothing. It replaces your earlier batch of that kind, if that was never started."""
    project = find_project(request.user, project_id)
    return _described(
        request, actions.estimate_batch(user=request.user, project=project, **body.model_dump())
    )


@router.get("/batches/{batch_id}", response=BatchOut)
def get_batch(request: SignedInRequest, batch_id: UUID) -> dict[str, Any]:
    return _described(request, actions.find_batch(request.user, batch_id))


@router.post("/batches/{batch_id}/start", response=BatchOut)
def start_batch(request: SignedInRequest, batch_id: UUID, model: str = "") -> dict[str, Any]:
    """Also resumes it, and tries its failed documents again. To go on with another, paid model, name that `model`."""
    batch = actions.find_batch(request.user, batch_id)
    return _described(request, actions.start_batch(user=request.user, batch=batch, shown_for=model))


@router.post("/batches/{batch_id}/stop", response=BatchOut)
def stop_batch(request: SignedInRequest, batch_id: UUID) -> dict[str, Any]:
    batch = actions.find_batch(request.user, batch_id)
    return _described(request, actions.stop_batch(user=request.user, batch=batch))


@router.post("/batches/{batch_id}/suggestions/{verdict}", response=BatchSettled)
def settle_batch(request: SignedInRequest, batch_id: UUID, verdict: Verdict) -> dict[str, int]:
    """All its open suggestions, and no others."""
    batch = actions.find_batch(request.user, batch_id)
    return {"count": actions.settle_batch(user=request.user, batch=batch, accept=verdict == "accept")}


@router.delete("/batches/{batch_id}", response={204: None})
def delete_batch(request: SignedInRequest, batch_id: UUID) -> None:
    """That stops it. Its suggestions stay."""
    actions.delete_batch(user=request.user, batch=actions.find_batch(request.user, batch_id))
