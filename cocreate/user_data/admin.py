from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst

from cocreate.accounts.admin import AccountAdmin
from cocreate.accounts.models import User
from cocreate.db.transactions import restartable, slow
from cocreate.documents.models import Document
from cocreate.projects.admin import ProjectAdmin
from cocreate.projects.models import Project
from cocreate.user_data.deletion import delete_accounts, delete_project, projects_lost_with
from memory.models import MemoryItem

admin.site.unregister([Project, User])


class LargeDeletionAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Django would list all that is to go, which can take seconds, inside the view's transaction."""

    @restartable
    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return super().delete_view(request, object_id, extra_context)

    @slow
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return super().get_deleted_objects(objs, request)


@admin.register(Project)
class DeletableProjectAdmin(LargeDeletionAdmin, ProjectAdmin):
    def delete_model(self, request: HttpRequest, obj: Project) -> None:
        delete_project(obj)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> None:
        for project in queryset:
            delete_project(project)


@admin.register(User)
class DeletableAccountAdmin(LargeDeletionAdmin, AccountAdmin):
    """Deletes a user in the way that they would themselves."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django lists only what cascades, which projects and global memories do not."""
        listed, counts, permissions, protected = super().get_deleted_objects(objs, request)
        projects = projects_lost_with(list(objs)).order_by("name")
        memories = MemoryItem.objects.filter(owner__in=objs, project=None)
        lost: list[Any] = []
        for project in projects:
            lost += [_line(project), [_line(each) for each in project.documents.only("name", "project")]]
        for rows in (projects, Document.objects.filter(project__in=projects), memories):
            if count := rows.count():
                counts[str(rows.model._meta.verbose_name_plural)] = count
        if projects and not request.user.has_perm("projects.delete_project"):
            permissions.add(str(Project._meta.verbose_name))
        return [*lost, *map(_line, memories), *listed], counts, permissions, protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_accounts([obj])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        delete_accounts(list(queryset))


def _line(row: Model) -> str:
    return f"{capfirst(row._meta.verbose_name)}: {row}"
