from itertools import islice
from typing import Annotated, Any

from django.http import JsonResponse
from django.utils.translation import gettext as _
from ninja import Router
from pydantic import AfterValidator, Field

from agents.protocol import store
from agents.protocol.schemas import Body, Json, Page, parsed
from cocreate.web.http import SignedInRequest

router = Router()


def _labels(labels: list[str]) -> list[str]:
    if any(not label or "." in label for label in labels):
        raise ValueError(_("A label cannot be empty or hold a dot."))
    if len(".".join(labels)) > 400:
        raise ValueError(_("The labels can have 400 characters in all."))
    return labels


Labels = Annotated[list[str], AfterValidator(_labels)]


class Address(Body):
    namespace: Labels = Field(min_length=1)
    key: str = Field(min_length=1, max_length=200)


class ItemIn(Address):
    refused = ("ttl", "index")

    value: Json


class Search(Page):
    refused = ("query",)

    namespace_prefix: Labels = []
    filter: Json = {}


class Namespaces(Page):
    limit: int = Field(100, ge=1, le=1000)
    prefix: Labels = []
    suffix: Labels = []
    max_depth: int | None = Field(None, ge=1)


@router.put("/store/items", response={204: None})
def put_item(request: SignedInRequest, body: ItemIn) -> None:
    store.put_item(request.user, body.namespace, body.key, body.value)


@router.get("/store/items")
def get_item(request: SignedInRequest, namespace: str = "", key: str = "") -> Any:
    if not key:
        return JsonResponse({"error": _("Give a key.")}, status=400)
    address = parsed(Address, {"namespace": namespace.split("."), "key": key})
    return JsonResponse(store.get_item(request.user, address.namespace, key), safe=False)


@router.delete("/store/items", response={204: None})
def delete_item(request: SignedInRequest, body: Address) -> None:
    store.delete_item(request.user, body.namespace, body.key)


@router.post("/store/items/search")
def search_items(request: SignedInRequest, body: Search) -> Json:
    items = store.items_under(request.user, body.namespace_prefix)
    found = (item for item in items if store.matches(item["value"], body.filter))
    return {
        "items": [{**item, "score": None} for item in islice(found, body.offset, body.offset + body.limit)]
    }


@router.post("/store/namespaces")
def list_namespaces(request: SignedInRequest, body: Namespaces) -> Json:
    found = {
        tuple(item["namespace"][: body.max_depth])
        for item in store.items_under(request.user, body.prefix)
        if store.fits(item["namespace"][::-1], body.suffix[::-1])
    }
    return {"namespaces": body.of(sorted(found))}
