"""What search and page requests share: headers, a deadline, a size limit, and errors for the writer."""

import asyncio
import gzip
import ssl
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from io import BytesIO

import httpx
from django.conf import settings
from django.utils.translation import gettext as _

from agents.research.addresses import is_private_host
from agents.research.models import SearchSettings
from agents.research.pages import ResearchError, one_line
from cocreate.config.environment import origin_of
from cocreate.text.plain import join_sentences

SECONDS = 30.0
MEGABYTE = 1024 * 1024


def contact_of(saved: SearchSettings) -> str:
    """How a site can reach whoever runs this studio. Wikipedia, for one, may turn away programs that give none."""
    config, url = settings.CONFIG, settings.CONFIG.cocreate_public_url
    site = origin_of(url) if url and not is_private_host(url.host or "") else ""
    return saved.contact or config.cocreate_contact or site


def request_headers(contact: str) -> dict[str, str]:
    about = "; ".join(filter(None, ["compatible", "Cocreate", contact]))
    return {"User-Agent": f"Mozilla/5.0 ({about})", "Accept-Encoding": "gzip"}


@cache
def tls_context() -> ssl.SSLContext:
    """Slow the first time: call it in a thread."""
    return httpx.create_ssl_context()


@asynccontextmanager
async def within_deadline(host: str, *, advice: str = "") -> AsyncIterator[None]:
    """One deadline for it all, because a time-out for each read never stops a slow drip."""
    try:
        async with asyncio.timeout(SECONDS):
            yield
    except TimeoutError as error:
        message = _("%(host)s did not finish answering within %(seconds)g seconds.")
        raise ResearchError(join_sentences(message % {"host": host, "seconds": SECONDS}, advice)) from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, ssl.SSLError) as error:
        message = _("The connection to %(address)s failed (%(cause)s).")
        message %= {"address": host, "cause": one_line(str(error)) or type(error).__name__}
        raise ResearchError(join_sentences(message, advice)) from error


async def read_body(response: httpx.Response, *, megabytes: int) -> bytes:
    """Unpacks the body itself: httpx has no limit there, and makes gigabytes of a few packed kilobytes."""
    host, limit = response.url.host, megabytes * MEGABYTE
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > limit:
            break
    data = bytes(body)
    if len(data) <= limit and response.headers.get("Content-Encoding", "").lower() not in ("", "identity"):
        try:
            data = await asyncio.to_thread(gzip.GzipFile(fileobj=BytesIO(data)).read, limit + 1)
        except (OSError, EOFError, zlib.error) as error:
            message = _("The answer from %(host)s is damaged, or compressed in a way that cannot be read.")
            raise ResearchError(message % {"host": host}) from error
    if len(data) > limit:
        message = _("The answer from %(host)s is larger than %(limit)d MB.")
        raise ResearchError(message % {"host": host, "limit": megabytes})
    return data
