from uuid import UUID

from django.db.models import QuerySet
from ninja import Router, Schema
from ninja.pagination import paginate

from cocreate.projects import personas
from cocreate.projects.actions import find_project
from cocreate.projects.models import Persona
from cocreate.projects.roles import EDITOR
from cocreate.web.http import SignedInRequest

router = Router(tags=["personas"])


class PersonaChanges(Schema):
    name: str | None = None
    background: str | None = None
    needs: str | None = None
    objections: str | None = None


class PersonaIn(PersonaChanges):
    name: str


class PersonaOut(PersonaIn):
    id: UUID


@router.get("/projects/{project_id}/personas", response=list[PersonaOut])
@paginate
def list_personas(request: SignedInRequest, project_id: UUID) -> QuerySet[Persona]:
    """A conversation plays the one that its `persona_id` names."""
    return find_project(request.user, project_id).personas.all()


@router.post("/projects/{project_id}/personas", response={201: PersonaOut})
def create_persona(request: SignedInRequest, project_id: UUID, body: PersonaIn) -> Persona:
    return personas.save_persona(
        Persona(project=find_project(request.user, project_id, role=EDITOR)), **body.model_dump()
    )


@router.patch("/personas/{persona_id}", response=PersonaOut)
def update_persona(request: SignedInRequest, persona_id: UUID, body: PersonaChanges) -> Persona:
    return personas.save_persona(personas.find_persona(request.user, persona_id), **body.model_dump())


@router.delete("/personas/{persona_id}", response={204: None})
def delete_persona(request: SignedInRequest, persona_id: UUID) -> None:
    personas.delete_persona(personas.find_persona(request.user, persona_id))
