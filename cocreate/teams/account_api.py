import asyncio
from collections.abc import AsyncIterator
from typing import IO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Field, Router

from cocreate.accounts.account_api import Confirmed
from cocreate.teams.deleting import delete_own_account
from cocreate.teams.exporting import export_account
from cocreate.web.http import SignedInRequest

router = Router(tags=["account"])


class DeletionIn(Confirmed):
    username: str = Field(description="Your own, to show that you mean it.")


@router.get("/account/export")
def export_data(request: SignedInRequest) -> StreamingHttpResponse:
    """A zip of your projects, conversations, memories and settings."""
    headers = {
        "Content-Disposition": content_disposition_header(True, "cocreate.zip"),
        "Cache-Control": "no-store",
    }
    blocks = _blocks(export_account(request.user))
    return StreamingHttpResponse(blocks, content_type="application/zip", headers=headers)


async def _blocks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, a FileResponse would read the whole file first."""
    with file:
        while block := await asyncio.to_thread(file.read, 1 << 16):
            yield block


@router.post("/account/delete", response={204: None})
def delete_account(request: SignedInRequest, body: DeletionIn) -> None:
    """For good, with the projects that only you are in. A shared project's last owner gets 409."""
    delete_own_account(request, **body.model_dump())
