from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from cocreate.db.rows import find
from cocreate.project_templates import actions
from cocreate.project_templates.models import Template
from cocreate.projects.actions import find_project, projects_of
from cocreate.projects.api import ProjectOut
from cocreate.projects.models import Project
from cocreate.web.http import SignedInRequest

router = Router(tags=["projects"])


class ProjectIn(Schema):
    name: str
    template: str | None = Field(
        None, description="A template's key or id. Without one, the project is empty."
    )


class TemplateIn(Schema):
    name: str | None = Field(None, description="By default, the project's.")
    description: str = ""
    with_text: bool = Field(False, description="Keep the documents' text as well as their briefs.")


class TemplateOut(Schema):
    id: UUID
    key: str
    name: str
    description: str
    language: str


@router.get("/projects", response=list[ProjectOut])
@paginate
def list_projects(
    request: SignedInRequest, status: Project.Status = Project.Status.ACTIVE
) -> QuerySet[Project]:
    return projects_of(request.user, with_bin=True).filter(status=status)


@router.post("/projects", response={201: ProjectOut})
def create_project(request: SignedInRequest, body: ProjectIn) -> Project:
    return actions.start_project(user=request.user, **body.model_dump())


@router.get("/templates", response=list[TemplateOut])
@paginate
def list_templates(request: SignedInRequest) -> QuerySet[Template]:
    return actions.templates_of(request.user)


@router.post("/projects/{project_id}/template", response={201: TemplateOut})
def save_as_template(request: SignedInRequest, project_id: UUID, body: TemplateIn) -> Template:
    return actions.save_as_template(
        user=request.user, project=find_project(request.user, project_id), **body.model_dump()
    )


@router.delete("/templates/{template_id}", response={204: None})
def delete_template(request: SignedInRequest, template_id: UUID) -> None:
    """One of your own."""
    actions.delete_template(find(request.user.templates.all(), pk=template_id))
