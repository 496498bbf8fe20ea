"""The model for a job."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from cocreate.db.threads import in_db
from cocreate.jobs.queue import GiveUp, Pause
from cocreate.llm.choice import Model, require_model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.usage import charged_to


@asynccontextmanager
async def small_model(user_id: UUID | None, project_id: UUID | None) -> AsyncIterator[Model]:
    """Its calls are charged to the user and the project, and its failures tell the job whether to try again."""
    try:
        with charged_to(user_id=user_id, project_id=project_id):
            yield await in_db(require_model, small=True)
    except ModelError as error:
        if error.fault is Fault.SETUP:
            raise Pause(str(error)) from error
        if error.fault is Fault.FILTERED:
            raise GiveUp(str(error)) from error
        raise
