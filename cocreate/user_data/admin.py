from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from cocreate.accounts.admin import AccountAdmin
from cocreate.accounts.models import User
from cocreate.documents.models import Document
from cocreate.projects.admin import ProjectAdmin
from cocreate.projects.models import Project
from cocreate.user_data.deletion import delete_accounts, delete_projects, projects_lost_with
from cocreate.web.deletion_summary import line_of
from cocreate.web.http import BatchDeletionAdmin
from memory.models import MemoryItem

admin.site.unregister([Project, User])


@admin.register(Project)
class DeletableProjectAdmin(BatchDeletionAdmin, ProjectAdmin):
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Project]) -> None:
        delete_projects(list(queryset))


@admin.register(User)
class DeletableAccountAdmin(BatchDeletionAdmin, AccountAdmin):
    """Deletes a user in the way that they would themselves."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django lists only what cascades, which projects and global memories do not."""
        listed, counts, permissions, protected = super().get_deleted_objects(objs, request)
        projects = projects_lost_with(list(objs)).order_by("name")
        memories = MemoryItem.objects.filter(owner__in=objs, project=None)
        lost: list[Any] = []
        for project in projects:
            lost += [line_of(project), [line_of(each) for each in project.documents.only("name", "project")]]
        for rows in (projects, Document.objects.filter(project__in=projects), memories):
            if count := rows.count():
                counts[str(rows.model._meta.verbose_name_plural)] = count
        if projects and not request.user.has_perm("projects.delete_project"):
            permissions.add(str(Project._meta.verbose_name))
        return [*lost, *map(line_of, memories), *listed], counts, permissions, protected

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        delete_accounts(list(queryset))
