"""Web search. The engine is the saved one, else EXA_API_KEY's, else SEARXNG_URL's."""

import asyncio
import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.utils.translation import gettext as _

from agents.research.addresses import is_private_host, is_web_address
from agents.research.http_client import contact_of, read_body, request_headers, tls_context, within_deadline
from agents.research.models import EngineKind, SearchSettings
from agents.research.pages import Page, ResearchError, one_line
from cocreate.db.threads import in_db
from cocreate.text.plain import join_sentences

EXA_ADDRESS = "https://api.exa.ai"
EXA_CHARACTERS = 10_000
ANSWER_MEGABYTES = 5
VARIABLES = {EngineKind.EXA: "EXA_API_KEY", EngineKind.SEARXNG: "SEARXNG_URL"}


@dataclass(frozen=True)
class Engine:
    kind: EngineKind
    # An address can hold a password.
    address: str = field(repr=False)
    key: str = field(default="", repr=False)
    # The environment variable that Exa's key or SearXNG's address came from. Empty for a saved one.
    source: str = ""
    contact: str = ""

    def __str__(self) -> str:
        return str(self.kind.label)

    @property
    def host(self) -> str:
        return urlsplit(self.address).hostname or ""


def in_environment(kind: EngineKind) -> str:
    return str(getattr(settings.CONFIG, VARIABLES[kind].lower()) or "")


def engine_of(kind: EngineKind, saved: SearchSettings) -> Engine | None:
    """None if neither the saved settings nor the environment give what this kind needs."""
    key = "" if saved.key_is_unreadable else saved.exa_key
    own = key if kind is EngineKind.EXA else saved.searxng_url
    if not (value := own or in_environment(kind)):
        return None
    source = "" if own else VARIABLES[kind]
    if kind is EngineKind.EXA:
        return Engine(
            kind, str(settings.CONFIG.exa_base_url or EXA_ADDRESS), value, source, contact_of(saved)
        )
    return Engine(kind, value, source=source, contact=contact_of(saved))


def chosen_engine() -> Engine | None:
    saved = SearchSettings.load()
    # A saved choice never gives way to the other engine: queries would go where the admin did not send them.
    kinds = [EngineKind(saved.engine)] if saved.engine else list(EngineKind)
    return next(filter(None, (engine_of(kind, saved) for kind in kinds)), None)


async def search(query: str, *, most: int = 5) -> list[Page]:
    """Exa gives the start of each page's text, SearXNG only a snippet."""
    if not (engine := await in_db(chosen_engine)):
        raise ResearchError(_("No search engine is set. An admin can set one in the Web search settings."))
    return await search_with(engine, query, most=most)


async def search_with(engine: Engine, query: str, *, most: int) -> list[Page]:
    if not (query := one_line(query)):
        raise ResearchError(_("There is nothing to search for."))
    status, body = await _ask(engine, query, most)
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        answer = {}
    if status != 200:
        raise ResearchError(join_sentences(_cause(engine, status), _quote(engine, answer.get("error"))))
    if not isinstance(results := answer.get("results"), list):
        message = _("The answer from %(host)s is not a list of %(engine)s results. Check the address.")
        raise ResearchError(message % {"host": engine.host, "engine": engine})
    if not results and (failed := answer.get("unresponsive_engines")):
        cause = _("SearXNG found nothing, and some of the engines that it asks did not answer.")
        raise ResearchError(join_sentences(cause, _quote(engine, failed)))
    pages: dict[str, Page] = {}
    for page in filter(None, map(_page, results)):
        pages.setdefault(page.url, page)
    return list(pages.values())[:most]


async def _ask(engine: Engine, query: str, most: int) -> tuple[int, bytes]:
    url = engine.address.rstrip("/").removesuffix("/search") + "/search"
    client = await asyncio.to_thread(_client, engine)
    async with within_deadline(engine.host), client:
        if engine.kind is EngineKind.EXA:
            body = {
                "query": query,
                "numResults": most,
                "contents": {"text": {"maxCharacters": EXA_CHARACTERS}},
            }
            request = client.stream("POST", url, json=body, headers={"x-api-key": engine.key})
        else:
            # To SearXNG a word that starts with "!" is a command, and "!!" redirects to another site.
            request = client.stream(
                "GET", url, params={"q": re.sub(r"(?<!\S)!+", "", query), "format": "json"}
            )
        async with request as response:
            return response.status_code, await read_body(response, megabytes=ANSWER_MEGABYTES)


def _client(engine: Engine) -> httpx.AsyncClient:
    """It follows no redirect, which would take the key to another host."""
    # httpx would quote a header that it cannot send in its error.
    if not re.fullmatch("[!-~]*", engine.key):
        raise ResearchError(_("A key has no spaces or accented letters. Paste it again."))
    tls = tls_context()
    # A proxy would not find an engine on this machine or its network.
    by_proxy = not is_private_host(engine.host)
    try:
        return httpx.AsyncClient(
            headers=request_headers(engine.contact), verify=tls, timeout=None, trust_env=by_proxy
        )
    except (ValueError, ImportError, httpx.InvalidURL) as error:
        message = _("The proxy in %(names)s cannot be used. Correct or unset it, then restart Cocreate.")
        raise ResearchError(message % {"names": "HTTPS_PROXY / HTTP_PROXY / ALL_PROXY"}) from error


def _cause(engine: Engine, status: int) -> str:
    match engine.kind, status:
        case EngineKind.EXA, 401:
            return _("Exa refused the API key.")
        case EngineKind.EXA, 402:
            return _("The Exa account is out of credit, or the key has spent its budget.")
        case EngineKind.EXA, 429:
            return _("Exa is limiting requests. Wait a moment.")
        case EngineKind.SEARXNG, 403:
            return _(
                "SearXNG refused to answer in JSON. Add json to search.formats in its settings.yml, then restart it."
            )
        case EngineKind.SEARXNG, 429:
            return _(
                "SearXNG is limiting requests. Wait, or set server.limiter to false in its settings.yml."
            )
    if status == 404 or 300 <= status < 400:
        message = _("%(engine)s is not at this address, or has moved (HTTP %(status)d). Check the address.")
    else:
        message = _("%(engine)s answered with an error (HTTP %(status)d).")
    return message % {"engine": engine, "status": status}


def _quote(engine: Engine, said: Any) -> str:
    if not said:
        return ""
    text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
    return _("It said: %(text)s") % {"text": one_line(text.replace(engine.key, "…") if engine.key else text)}


def _page(result: Any) -> Page | None:
    if not isinstance(result, dict):
        return None
    given = {name: value for name, value in result.items() if isinstance(value, str)}
    if not is_web_address(url := given.get("url", "")):
        return None
    return Page(
        url,
        title=given.get("title", ""),
        text=given.get("text") or given.get("content", ""),
        author=given.get("author", ""),
        published=given.get("publishedDate", "").partition("T")[0],
    )
