import logging
import re

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Schema, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi import schema as openapi
from ninja.operation import Operation
from ninja.params.models import ParamModel
from ninja.schema import NinjaGenerateJsonSchema
from pydantic.json_schema import CoreModeRef, CoreRef, DefsRef, JsonSchemaValue
from pydantic_core.core_schema import EnumSchema

from cocreate.errors import NotFound, Refusal, explained
from cocreate.text.plain import describe_errors
from cocreate.web.api_input import BoundedParser

logger = logging.getLogger(__name__)

# Each route builds its validators when it is first called, and not all of them before the first page.
Schema.model_config["defer_build"] = ParamModel.model_config["defer_build"] = True


class SchemaGenerator(NinjaGenerateJsonSchema):
    """Calls `Project.Status` ProjectStatus. Ninja keeps only the last of the schemas that share a name."""

    def get_defs_ref(self, core_mode_ref: CoreModeRef) -> DefsRef:
        ref, mode = core_mode_ref
        return super().get_defs_ref((CoreRef(re.sub(r"(\.[A-Z]\w*)\.(?=[A-Z])", r"\1", ref)), mode))

    def enum_schema(self, schema: EnumSchema) -> JsonSchemaValue:
        return {**super().enum_schema(schema), "title": schema["cls"].__qualname__.replace(".", "")}


# Ninja has no setting for it.
openapi.NinjaGenerateJsonSchema = SchemaGenerator  # type: ignore[attr-defined]


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by it, so it must not change when a function moves."""
        return operation.view_func.__name__


api = Api(
    title="Cocreate API",
    version="1",
    urls_namespace="api",
    parser=BoundedParser(),
    auth=import_string("cocreate.accounts.auth.API_AUTH"),
    # Swagger would otherwise send the schema to its makers' validator.
    docs=Swagger(settings={"validatorUrl": None}),
)
for router in (
    "modes.api.router",
    "modes.api.custom_actions_router",
    "cocreate.accounts.api.tokens_router",
    "cocreate.accounts.api.router",
    "cocreate.accounts.api.profiles_router",
    "cocreate.project_templates.api.router",
    # Ahead of the routes that would take "import" for a project's id.
    "cocreate.user_data.views.archive_router",
    "cocreate.projects.api.router",
    "cocreate.projects.api.phases_router",
    "cocreate.projects.api.personas_router",
    "cocreate.documents.api.router",
    "cocreate.documents.editing.api.router",
    "cocreate.documents.live.api.router",
    "cocreate.documents.feedback.suggestions_api.router",
    "cocreate.documents.feedback.comments_api.router",
    "cocreate.documents.planning.api.router",
    "cocreate.manuscript.api.router",
    "cocreate.documents.importing.api.router",
    "cocreate.documents.exporting.api.router",
    "cocreate.documents.files.api.router",
    "cocreate.documents.files.samples_api.router",
    "cocreate.documents.citations.api.router",
    "cocreate.links.api.router",
    "cocreate.conversations.api.router",
    "cocreate.conversation_import.api.router",
    "cocreate.story.api.router",
    "memory.import_export_api.router",
    "memory.api.router",
    "memory.jobs_api.router",
    "memory.proposals.api.router",
    "cocreate.projects.api.members_router",
    "cocreate.user_data.views.router",
    "agents.api.router",
    "agents.review.api.router",
    "agents.research.api.router",
    "agents.batches.api.router",
    "agents.translation.api.router",
):
    api.add_router("", router)


@api.exception_handler(Refusal)
def refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    response = api.create_response(request, {"detail": str(error), **error.extra}, status=error.status)
    if "retry_after" in error.extra:
        response["Retry-After"] = error.extra["retry_after"]
    return response


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja prefixes each location with where it came from and, for a body, the argument's name.
    errors = [{**each, "loc": each["loc"][2 if each["loc"][0] == "body" else 1 :]} for each in error.errors]
    return refused(request, Refusal(describe_errors(errors)))


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps whatever the parser raises.
    if isinstance(error.__cause__, Refusal):
        return refused(request, error.__cause__)
    return api.create_response(request, {"detail": str(error)}, status=error.status_code)


@api.exception_handler(MultiPartParserError)
@api.exception_handler(TooManyFieldsSent)
@api.exception_handler(TooManyFilesSent)
def bad_form(request: HttpRequest, error: Exception) -> HttpResponse:
    detail = _("The form or query is malformed, or has more than 1,000 fields or 100 files.")
    return api.create_response(request, {"detail": detail}, status=400)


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
