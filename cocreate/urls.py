from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import include, path, re_path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt
from django.views.i18n import JavaScriptCatalog, set_language

from cocreate.api import api, no_route

handler500 = "cocreate.web.http.server_error"
admin.site.site_header = admin.site.site_title = _("Cocreate admin")


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("health", health),
    path("", include("cocreate.operations.monitoring")),
    path("strings.js", login_not_required(JavaScriptCatalog.as_view(packages=["agents"])), name="strings"),
    path("language", login_not_required(set_language), name="language"),
    path("api/v1/", api.urls),
    re_path("^api/", login_not_required(csrf_exempt(no_route))),
    path("", include("cocreate.accounts.urls")),
    path("", include("cocreate.llm.urls")),
    path("", include("cocreate.projects.urls")),
    path("", include("cocreate.documents.urls")),
    path("", include("cocreate.manuscript.views")),
    path("", include("cocreate.links.views")),
    path("", include("cocreate.conversations.urls")),
    path("", include("cocreate.story.views")),
    path("", include("cocreate.project_templates.urls")),
    path("", include("modes.views")),
    path("", include("memory.urls")),
    path("", include("cocreate.user_data.views")),
    path("", include("agents.urls")),
    path("", include("agents.research.views")),
    path("", include("agents.review.urls")),
    path("", include("agents.mcp.views")),
    path("", include("agents.protocol.urls")),
    path("admin/", admin.site.urls),
]
