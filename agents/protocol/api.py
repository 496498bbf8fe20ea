"""The LangGraph Server API, at the root of the site."""

from importlib.metadata import version
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.security import APIKeyHeader

from agents.protocol import assistants_api, runs_api, store_api, threads_api
from agents.protocol.schemas import Json, unsupported
from cocreate import api as rest
from cocreate.accounts.auth import Token
from cocreate.accounts.models import User
from cocreate.errors import NotFound, Refusal
from cocreate.web.api_input import parse_json, require_storable

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


class ApiKey(APIKeyHeader):
    param_name = "x-api-key"

    def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        return Token().authenticate(request, key) if key else None


class StorableParser(Parser):
    """Clients' JSON is stored as it comes, so it must hold nothing that a database refuses."""

    def parse_body(self, request: HttpRequest) -> Any:
        body = parse_json(request.body)
        require_storable(body)
        return body


api = NinjaAPI(urls_namespace="protocol", auth=[ApiKey(), Token()], parser=StorableParser(), openapi_url=None)
api.add_exception_handler(Refusal, rest.refused)  # type: ignore[arg-type]
api.add_exception_handler(ValidationError, rest.invalid)  # type: ignore[arg-type]
api.add_exception_handler(RequestDataTooBig, rest.too_big)  # type: ignore[arg-type]
api.add_exception_handler(Exception, rest.failed)  # type: ignore[arg-type]


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    detail = _("The body is not usable JSON. %(cause)s") % {"cause": error.__cause__ or error}
    return rest.refused(request, Refusal(detail))


@api.exception_handler(AuthenticationError)
def anonymous(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    return api.create_response(request, {"detail": _("Send a Cocreate API token in x-api-key.")}, status=401)


@api.get("/ok", auth=None)
def ok(request: HttpRequest) -> Json:
    return {"ok": True, "services": {}}


@api.get("/info", auth=None)
def info(request: HttpRequest) -> Json:
    return {
        "version": version("cocreate"),
        "langgraph_py_version": version("langgraph"),
        "flags": {"assistants": True, "crons": False, "langsmith": False},
        "host": {"kind": "self-hosted"},
    }


@api.api_operation(METHODS, "/runs/crons")
def crons(request: HttpRequest) -> None:
    raise unsupported("crons")


@api.api_operation(METHODS, "/runs/crons/{path:rest}")
@api.api_operation(METHODS, "/threads/{rest}/runs/crons")
def more_crons(request: HttpRequest, rest: str) -> None:
    crons(request)


@api.post("/threads/prune")
def prune(request: HttpRequest) -> None:
    raise unsupported("prune")


for module in (assistants_api, threads_api, runs_api, store_api):
    api.add_router("", module.router)


def no_route(request: HttpRequest) -> HttpResponse:
    return rest.refused(request, NotFound(str(unsupported(f"{request.method} {request.path}"))))
