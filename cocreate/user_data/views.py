"""The routes and the form that export or delete a user's own data."""

import asyncio
from collections.abc import AsyncIterator
from typing import IO

from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from ninja import Field, Router

from cocreate.accounts.api import CurrentPasswordIn
from cocreate.user_data.account_export import export_account
from cocreate.user_data.deletion import delete_own_account
from cocreate.web.http import SignedInRequest

router = Router(tags=["account"])


class DeletionIn(CurrentPasswordIn):
    username: str = Field(description="Your own, to show that you mean it.")


@router.get("/account/export")
def export_data(request: SignedInRequest) -> StreamingHttpResponse:
    """A zip of your projects, conversations, memories and settings."""
    return zip_response(export_account(request.user), "cocreate.zip")


def zip_response(file: IO[bytes], name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return StreamingHttpResponse(_blocks(file), content_type="application/zip", headers=headers)


async def _blocks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, a FileResponse would read the whole file first."""
    with file:
        while block := await asyncio.to_thread(file.read, 1 << 16):
            yield block


@router.post("/account/delete", response={204: None})
def delete_account(request: SignedInRequest, body: DeletionIn) -> None:
    """For good, with the projects that only you are in. A shared project's last owner gets 409."""
    delete_own_account(request, **body.model_dump())


@require_POST
def delete_account_form(request: SignedInRequest) -> HttpResponse:
    sent = request.POST
    delete_own_account(request, username=sent.get("username", ""), password=sent.get("password", ""))
    logout(request)
    messages.success(request, _("Your account is deleted."))
    return redirect("login")


urlpatterns = [path("settings/account/delete", delete_account_form, name="delete-account")]
