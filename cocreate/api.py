import logging

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError

from cocreate.errors import NotFound, Refusal
from cocreate.outages import explained
from cocreate.text import describe_errors

logger = logging.getLogger(__name__)

api = NinjaAPI(
    title="Cocreate API",
    version="1",
    urls_namespace="api",
    auth=import_string("cocreate.accounts.auth.API_AUTH"),
    # Swagger would otherwise send the schema to its makers' validator.
    docs=Swagger(settings={"validatorUrl": None}),
)
for module in (
    "modes.api",
    "modes.quick_actions_api",
    "cocreate.accounts.api",
    "cocreate.accounts.profiles_api",
    "cocreate.starters.api",
    "cocreate.projects.api",
    "cocreate.projects.phases_api",
    "cocreate.projects.personas_api",
    "cocreate.documents.api",
    "cocreate.documents.history_api",
    "cocreate.documents.review_api",
    "cocreate.documents.planning_api",
    "cocreate.documents.files.api",
    "cocreate.documents.files.attachments_api",
    "cocreate.conversations.api",
    "memory.transfer_api",
    "memory.api",
    "memory.upkeep_api",
    "agents.api",
    "agents.review.api",
    "agents.research.api",
):
    api.add_router("", f"{module}.router")


@api.exception_handler(Refusal)
def refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return api.create_response(request, {"detail": str(error), **error.extra}, status=error.status)


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja prefixes each location with where it came from and, for a body, the argument's name.
    errors = [{**each, "loc": each["loc"][2 if each["loc"][0] == "body" else 1 :]} for each in error.errors]
    return refused(request, Refusal(describe_errors(errors)))


@api.exception_handler(AuthenticationError)
def anonymous(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    return api.create_response(request, {"detail": _("Sign in, or send a valid API token.")}, status=401)


@api.exception_handler(RequestDataTooBig)
def too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return api.create_response(request, {"detail": _("The request is larger than 16 MB.")}, status=413)


@api.exception_handler(Exception)
def failed(request: HttpRequest, error: Exception) -> HttpResponse:
    route = request.resolver_match and request.resolver_match.route
    if refusal := explained(error):
        logger.warning("%s %s was refused: %r", request.method, route, error)
        return refused(request, refusal)
    logger.error("%s %s failed.", request.method, route, exc_info=error)
    return api.create_response(
        request,
        {"detail": _("Something went wrong in Cocreate. The server's log has the details.")},
        status=500,
    )


def no_route(request: HttpRequest) -> HttpResponse:
    return refused(request, NotFound(_("No such route. /api/v1/docs lists them.")))
