"""The store: a user's plain items, and the namespaces that hold the studio's own data."""

import operator
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone

from agents.protocol.models import Home, StoreItem
from agents.protocol.schemas import Json, unsupported
from agents.protocol.store_namespaces import Memories, studio_namespace
from cocreate.accounts.models import User
from cocreate.errors import NotFound
from cocreate.token_limits import only_project, require_whole_account
from modes.actions import modes_of

OPERATORS = {
    f"${name}": getattr(operator, name.replace("te", "e")) for name in ("eq", "ne", "gt", "gte", "lt", "lte")
}


def _row(user: User, namespace: list[str], key: str) -> StoreItem:
    """An unsaved one if there is none."""
    if only := only_project():
        if not isinstance(studio_namespace(user, namespace, key), Memories):
            require_whole_account()
        # Under an assistant's name, the row is about that assistant's home.
        namespace = ["memories", str(only)]
    address = {"user": user, "namespace": ".".join(namespace), "key": key}
    now = timezone.now()
    return StoreItem.objects.filter(**address).first() or StoreItem(
        **address, value={}, created_at=now, updated_at=now
    )


def _save(row: StoreItem, value: Json) -> None:
    StoreItem.objects.update_or_create(
        user=row.user, namespace=row.namespace, key=row.key, defaults={"value": value}
    )


def get_item(user: User, namespace: list[str], key: str, *, is_shown: bool = True) -> Json | None:
    row = _row(user, namespace, key)
    value = None if row._state.adding else row.value
    if studio := studio_namespace(user, namespace, key):
        studio.last_seen = row.value
        value = studio.value()
        if is_shown and studio.last_seen != row.value:
            _save(row, studio.last_seen)
    times = {"created_at": row.created_at.isoformat(), "updated_at": row.updated_at.isoformat()}
    return None if value is None else {"namespace": namespace, "key": key, "value": value, **times}


def put_item(user: User, namespace: list[str], key: str, value: Json) -> None:
    studio = studio_namespace(user, namespace, key)
    if isinstance(studio, Memories):
        studio.refuse_secrets(value)
    with transaction.atomic():
        row = _row(user, namespace, key)
        if studio:
            studio.last_seen = row.value
            studio.write(value)
            value = studio.last_seen
        _save(row, value)


def delete_item(user: User, namespace: list[str], key: str) -> None:
    if studio_namespace(user, namespace, key):
        put_item(user, namespace, key, {})
    else:
        require_whole_account()
        user.store_items.filter(namespace=".".join(namespace), key=key).delete()


def fits(labels: list[str], pattern: list[str]) -> bool:
    """Whether they start as the pattern does, in which * is any label."""
    return len(labels) >= len(pattern) and all(
        wanted in ("*", label) for label, wanted in zip(labels, pattern, strict=False)
    )


def items_under(user: User, prefix: list[str]) -> Iterator[Json]:
    """The last written first."""
    addresses = [
        *user.store_items.order_by("-updated_at").values_list("namespace", "key"),
        *((f"memories.{home.assistant_id}", "reflection") for home in Home.objects.filter(user=user)),
        *(("context_documents", str(mode.pk)) for mode in modes_of(user)),
    ]
    if only := only_project():
        addresses = [(f"memories.{only}", "reflection")]
    for namespace, key in dict.fromkeys(addresses):
        if fits(labels := namespace.split("."), prefix):
            # A namespace's assistant or project may be gone.
            with suppress(NotFound):
                if item := get_item(user, labels, key, is_shown=False):
                    yield item


def matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    return all(
        _compares(value, name, each)
        if name.startswith("$")
        else isinstance(value, dict) and matches(value.get(name), each)
        for name, each in wanted.items()
    )


def _compares(value: Any, name: str, other: Any) -> bool:
    if name not in OPERATORS:
        raise unsupported(name)
    try:
        return bool(OPERATORS[name](value, other))
    except TypeError:
        return False
