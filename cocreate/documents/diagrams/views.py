from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ValidationError

from cocreate.documents.diagrams.drawing import draw
from cocreate.errors import Forbidden, Refusal
from cocreate.text.commonmark import diagram_signature


class Wanted(BaseModel, defer_build=True):
    source: str
    signature: str = ""


# It changes nothing, and is a POST only because a source is too long for an address.
@csrf_exempt
@login_not_required
@require_POST
def diagram(request: HttpRequest) -> HttpResponse:
    """A visitor gets only a diagram that this server has put on a page."""
    try:
        wanted = Wanted.model_validate_json(request.body)
        is_signed = constant_time_compare(wanted.signature, diagram_signature(wanted.source))
        if not (is_signed or request.user.is_authenticated):
            raise Forbidden(_("Sign in to see this diagram."))
        drawing = draw([wanted.source])[wanted.source]
        if drawing.problem:
            raise Refusal(drawing.explanation)
    except ValidationError:
        return JsonResponse({"detail": _("Send the diagram's source as JSON.")}, status=400)
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    return JsonResponse({"svg": drawing.svg, "width": drawing.width, "height": drawing.height})
