"""What the admin lists before a deletion."""

from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.admin.utils import NestedObjects
from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.http import HttpRequest
from django.utils.text import capfirst


class Dependents(NestedObjects):
    """Django's own loads each row with a copy of its parent, so each comment with its whole document."""

    def related_objects(self, related_model: type[Model], related_fields: Any, objs: Any) -> Any:
        own = [each.name for each in related_model._meta.concrete_fields]
        keys = [f"{each.name}__{each.target_field.name}" for each in related_fields]
        return super().related_objects(related_model, related_fields, objs).only(*own, *keys)


def line_of(row: Model) -> str:
    return f"{capfirst(row._meta.verbose_name)}: {row}"


def summarise(rows: Any, request: HttpRequest, site: AdminSite) -> Any:
    """The nested list of all that goes, its counts, the kinds that the user may not delete, and what protects."""
    found: Any = Dependents(using=DEFAULT_DB_ALIAS, origin=rows)
    found.collect(rows)
    counts = {table._meta.verbose_name_plural: len(each) for table, each in found.model_objs.items()}
    forbidden = {
        table._meta.verbose_name
        for table, each in found.model_objs.items()
        if site.is_registered(table)
        and not all(site.get_model_admin(table).has_delete_permission(request, row) for row in each)
    }
    return found.nested(line_of), counts, forbidden, [line_of(each) for each in found.protected]
