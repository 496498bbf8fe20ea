"""Reads one address that a writer or the model named."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from asgiref.sync import sync_to_async
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.research.address_guard import AllowList, GuardedTransport
from agents.research.extraction import MAYBE_PDF, extract_page, is_text, unreadable
from agents.research.http_client import contact_of, read_body, request_headers, tls_context, within_deadline
from agents.research.models import SearchSettings
from agents.research.pages import Page, ResearchError, require_web_address
from cocreate.db.threads import in_db
from cocreate.documents.files.uploads import MAX_MEGABYTES as PDF_MEGABYTES
from cocreate.text.plain import join_sentences

TEXT_MEGABYTES = 5
MAX_REDIRECTS = 8
EXTRACTION_SECONDS = 30.0
ACCEPT = "text/html,application/xhtml+xml,text/plain;q=0.9,application/pdf;q=0.9,*/*;q=0.1"

# A thread cannot be stopped, so heavy pages must not fill the loop's own pool, which also resolves names.
_extractors = ThreadPoolExecutor(2, thread_name_prefix="extract")


async def fetch_page(url: str) -> Page:
    """The page's main text, under the address that its redirects ended at."""
    url = url.strip()
    require_web_address(url)
    download = await _download(url)
    try:
        async with asyncio.timeout(EXTRACTION_SECONDS):
            return await sync_to_async(extract_page, thread_sensitive=False, executor=_extractors)(*download)
    except (TimeoutError, RecursionError) as error:
        message = _("%(address)s is too complex to read. Paste its text instead.")
        raise ResearchError(message % {"address": download[0]}) from error


async def _download(url: str) -> tuple[str, str, str, bytes]:
    saved = await in_db(SearchSettings.load)
    allow_list, contact = AllowList.parse(saved.allowed), contact_of(saved)
    transport = GuardedTransport(allow_list, await asyncio.to_thread(tls_context))
    # A proxy would resolve the name again, out of the guard's sight.
    has_proxy = getproxies().keys() & {"http", "https", "all"}
    advice = _("Pages are read directly, not through this machine's proxy.") if has_proxy else ""
    headers = {**request_headers(contact), "Accept": ACCEPT}
    async with (
        within_deadline(urlsplit(url).hostname or "", advice=advice),
        httpx.AsyncClient(transport=transport, headers=headers, trust_env=False) as client,
    ):
        request = client.build_request("GET", url)
        # Left to follow redirects, httpx reads the body of each without a limit.
        for _hop in range(MAX_REDIRECTS + 1):
            async with aclosing(await client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return await _read(response, has_contact=bool(contact))
                request = response.next_request
    message = _("%(host)s redirects more than %(limit)d times.")
    raise ResearchError(message % {"host": request.url.host, "limit": MAX_REDIRECTS})


async def _read(response: httpx.Response, *, has_contact: bool) -> tuple[str, str, str, bytes]:
    """Its address, media type, charset and body."""
    url = str(response.url.copy_with(userinfo=b""))
    if not response.is_success:
        raise _refusal(url, response.status_code, has_contact=has_contact)
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if not is_text(media_type) and media_type not in MAYBE_PDF:
        raise unreadable(url, media_type)
    megabytes = TEXT_MEGABYTES if is_text(media_type) else PDF_MEGABYTES
    return url, media_type, response.charset_encoding or "", await read_body(response, megabytes=megabytes)


def _refusal(url: str, status: int, *, has_contact: bool) -> ResearchError:
    cause = _cause(status) % {"address": url, "status": status}
    if has_contact or status not in (403, 429):
        return ResearchError(cause)
    advice = _(
        "The request gave no contact address, which sites such as Wikipedia ask for. An admin can add one in the Web search settings."
    )
    return ResearchError(join_sentences(cause, advice), settings_url=reverse("search-settings") + "#contact")


def _cause(status: int) -> str:
    if status in (404, 410):
        return _("There is no page at %(address)s (HTTP %(status)d).")
    if status in (401, 402, 403, 429):
        return _(
            "%(address)s wants a login or turns programs away (HTTP %(status)d). Paste its text instead."
        )
    return _("%(address)s answered with an error (HTTP %(status)d).")
