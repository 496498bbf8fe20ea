from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from agents.review import judges, reports
from agents.review.models import Finding, Report
from cocreate.db.rows import find
from cocreate.documents.actions import find_document
from cocreate.documents.api import SuggestionOut
from cocreate.documents.editing.versions import Author
from cocreate.documents.models import Suggestion
from cocreate.projects.actions import find_project
from cocreate.projects.roles import EDITOR, require_role
from cocreate.web.http import SignedInRequest

router = Router(tags=["review"])


class JudgeIn(Schema):
    name: str | None = None
    prompt: str | None = Field(None, description="Who the judge is, and what they look for.")


class JudgeOut(JudgeIn):
    key: str
    is_standard: bool
    edited: bool


class VerdictOut(Schema):
    key: str
    name: str
    score: float | None = Field(description="Out of 10. Null if the judge failed.")
    summary: str
    error: str


class RemarkOut(Schema):
    judge: str
    problem: str


class FindingOut(Schema):
    id: UUID
    rank: int
    quote: str = Field(description="The whole passage. Empty for a finding on the whole text.")
    start: int | None = Field(
        description="In the version's text. Null for the whole, or for every place where the quotation stands."
    )
    severity: Finding.Severity
    remarks: list[RemarkOut]
    has_fix: bool
    fix: str = Field(description="Empty to cut the passage. The quotation itself if there is no fix.")
    suggestion_id: UUID | None


class ReportOut(Schema):
    id: UUID
    version_id: UUID
    version_number: int = Field(alias="version.number")
    score: float
    verdicts: list[VerdictOut]
    findings: list[FindingOut]
    misquoted: int = Field(
        description="Findings that were left out because their quotation is not in the text."
    )
    created_at: datetime


@router.get("/projects/{project_id}/judges", response=list[JudgeOut])
@paginate
def list_judges(request: SignedInRequest, project_id: UUID) -> list[judges.Judge]:
    return judges.judges_of(find_project(request.user, project_id))


@router.post("/projects/{project_id}/judges", response={201: JudgeOut})
def add_judge(request: SignedInRequest, project_id: UUID, body: JudgeIn) -> judges.Judge:
    return judges.save_judge(project=find_project(request.user, project_id, role=EDITOR), **body.model_dump())


@router.patch("/projects/{project_id}/judges/{key}", response=JudgeOut)
def update_judge(request: SignedInRequest, project_id: UUID, key: str, body: JudgeIn) -> judges.Judge:
    return judges.save_judge(
        project=find_project(request.user, project_id, role=EDITOR), key=key, **body.model_dump()
    )


@router.delete("/projects/{project_id}/judges/{key}", response={204: None})
def remove_judge(request: SignedInRequest, project_id: UUID, key: str) -> None:
    """A standard judge gets its standard wording back."""
    judges.remove_judge(project=find_project(request.user, project_id, role=EDITOR), key=key)


@router.get("/documents/{document_id}/reports", response=list[ReportOut])
@paginate
def list_reports(request: SignedInRequest, document_id: UUID) -> QuerySet[Report]:
    """The newest first. To make one, send `review` to the chat route."""
    return reports.reports_on(find_document(request.user, document_id), reader=request.user)


@router.post("/findings/{finding_id}/suggest", response={201: SuggestionOut})
def suggest_fix(request: SignedInRequest, finding_id: UUID) -> Suggestion:
    finding = find(Finding.objects.filter(report__in=reports.reports_of(request.user)), pk=finding_id)
    require_role(request.user, finding.report.version.document.project_id, EDITOR)
    return reports.suggest_fix(finding=finding, author=Author(request.user))
