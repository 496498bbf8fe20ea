from typing import Any

from django import forms
from django.contrib import admin
from django.db import models, transaction
from django.http import HttpRequest

from cocreate.errors import Refusal
from cocreate.project_templates.actions import apply_template
from cocreate.project_templates.models import Template, TemplateDocument, TemplatePhase
from cocreate.projects.actions import create_project
from cocreate.web.http import BatchDeletionAdmin

SMALL_BOXES: Any = {models.TextField: {"widget": forms.Textarea(attrs={"rows": 3, "cols": 80})}}


class PhaseInline(admin.TabularInline[TemplatePhase, Template]):
    model = TemplatePhase
    extra = 0
    formfield_overrides = SMALL_BOXES


class DocumentInline(admin.StackedInline[TemplateDocument, Template]):
    model = TemplateDocument
    extra = 0
    fields = [("name", "position"), "phase", "brief", "builds_on", ("kind", "language"), "text"]
    formfield_overrides = SMALL_BOXES


@admin.register(Template)
class TemplateAdmin(BatchDeletionAdmin):
    list_display = ["name", "key", "language", "owner", "offered"]
    list_filter = ["language", "offered", "is_system"]
    search_fields = ["name", "key"]
    inlines = [PhaseInline, DocumentInline]

    def get_readonly_fields(self, request: HttpRequest, obj: Template | None = None) -> list[str]:
        return ["key", "owner"] if obj and obj.is_system else []

    def has_delete_permission(self, request: HttpRequest, obj: Template | None = None) -> bool:
        # A built-in one would be back at the next start. It is hidden with `offered` instead.
        return not (obj and obj.is_system) and super().has_delete_permission(request, obj)

    def _create_formsets(self, request: Any, obj: Template, change: bool) -> Any:
        """Phases and documents refer to each other, so they are checked together, on a project that is rolled back."""
        formsets, inlines = super()._create_formsets(request, obj, change)  # type: ignore[misc]
        if request.method == "POST" and len(formsets) == 2 and all(each.is_valid() for each in formsets):
            phases, documents = (
                [form.instance for form in each if form.cleaned_data and not form.cleaned_data.get("DELETE")]
                for each in formsets
            )
            try:
                with transaction.atomic():
                    apply_template(
                        create_project(user=request.user, name="Trial"), request.user, phases, documents
                    )
                    transaction.set_rollback(True)
            except Refusal as refusal:
                formsets[1].non_form_errors().append(str(refusal))
        return formsets, inlines
