from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from cocreate.errors import Refusal
from cocreate.web.http import BatchDeletionAdmin, ReadOnlyAdmin
from memory import actions, consolidation, history
from memory.models import Consolidation, MemoryChange, MemoryItem, ProjectMemory
from memory.project_settings import update_settings
from memory.secret_check import secrets_among


class HistoryInline(admin.TabularInline[MemoryChange, MemoryItem]):
    model = MemoryChange
    fields = readonly_fields = ("created_at", "action", "content", "quote")
    can_delete = False
    max_num = 0


class MemoryForm(forms.ModelForm[MemoryItem]):
    # The newest change when the form was opened.
    last_change = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        changes = MemoryChange.objects.filter(memory=self.instance.pk)
        self.initial["last_change"] = changes.values_list("pk", flat=True).last()

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("last_change") not in (None, self.initial["last_change"]):
            message = _("This memory has changed meanwhile, and now says “%(memory)s”. Nothing was saved.")
            raise forms.ValidationError(message % {"memory": self.initial["content"]})

    def clean_content(self) -> str:
        try:
            return actions.clean_content(self.cleaned_data["content"])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal


@admin.register(MemoryItem)
class MemoryItemAdmin(BatchDeletionAdmin):
    list_display = ["text", "project", "source_mode", "status", "pinned", "updated_at"]
    list_filter = ["status", "pinned", "is_view", "source_mode", "source_phase", "project"]
    list_select_related = ["project", "source_mode"]
    search_fields = ["content", "quote", "project__name"]
    ordering = ["-sequence"]
    autocomplete_fields = ["project", "owner", "related_blocks"]
    fields = [
        "content",
        "project",
        "owner",
        "status",
        "pinned",
        "source_mode",
        "is_view",
        "private",
        "related_blocks",
        "binds_only",
        "quote",
        "preview",
        "last_change",
    ]
    readonly_fields = ["quote", "preview"]
    inlines = [HistoryInline]
    actions = ["forget", "restore", "pin", "unpin", "make_global"]
    form = MemoryForm

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"owner": request.user.pk, **super().get_changeform_initial_data(request)}

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        """The form itself is checked in a transaction, where no model may be asked."""
        if secrets_among(request.POST.getlist("content"), user=request.user):
            messages.error(request, str(actions.secret_refusal()))
            return redirect(request.get_full_path())
        return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: MemoryItem, form: Any, change: bool) -> None:
        actions.revise(memory=obj, content=obj.content)

    def deletion_steps(self, rows: QuerySet[MemoryItem]) -> Iterable[object]:
        for memory in rows:
            history.erase(memory if memory.status == actions.FORGOTTEN else actions.forget(memory))
            yield memory

    @admin.display(description=_("content"), ordering="content")
    def text(self, memory: MemoryItem) -> str:
        return str(memory)

    @admin.display(description=_("Full prompt"))
    def preview(self, memory: MemoryItem) -> str:
        link = '<a href="{}?project={}">{}</a>'
        return format_html(link, reverse("prompt-preview"), memory.project_id or "", _("Preview"))

    def _change(self, request: HttpRequest, memories: QuerySet[MemoryItem], **changes: Any) -> None:
        _each(request, memories, lambda memory: actions.revise(memory=memory, **changes))

    @admin.action(description=_("Forget the selected memories"), permissions=["change"])
    def forget(self, request: HttpRequest, memories: QuerySet[MemoryItem]) -> None:
        self._change(request, memories, status=MemoryItem.Status.FORGOTTEN)

    @admin.action(description=_("Restore or approve the selected memories"), permissions=["change"])
    def restore(self, request: HttpRequest, memories: QuerySet[MemoryItem]) -> None:
        self._change(request, memories, status=MemoryItem.Status.ACTIVE)

    @admin.action(description=_("Pin the selected memories"), permissions=["change"])
    def pin(self, request: HttpRequest, memories: QuerySet[MemoryItem]) -> None:
        self._change(request, memories, pinned=True)

    @admin.action(description=_("Unpin the selected memories"), permissions=["change"])
    def unpin(self, request: HttpRequest, memories: QuerySet[MemoryItem]) -> None:
        self._change(request, memories, pinned=False)

    @admin.action(
        description=_("Make the selected memories hold in all their owner's projects"), permissions=["change"]
    )
    def make_global(self, request: HttpRequest, memories: QuerySet[MemoryItem]) -> None:
        _each(request, memories, lambda memory: actions.move(memory=memory, user=memory.owner, project=None))


def _each(request: HttpRequest, rows: Iterable[Any], act: Callable[[Any], object]) -> None:
    done = 0
    for row in rows:
        try:
            act(row)
            done += 1
        except Refusal as refusal:
            messages.error(request, str(refusal))
    if done:
        messages.success(request, _("Done: %(count)d.") % {"count": done})


@admin.register(MemoryChange)
class MemoryChangeAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "action", "content", "project", "undone"]
    list_filter = ["action", "project"]
    list_select_related = ["project"]
    search_fields = ["content", "quote"]
    ordering = ["-id"]
    fields = ["memory", "action", "content", "status", "quote", "undone"]
    actions = ["undo"]

    def has_undo_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("memory.change_memoryitem")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Only together with its memory, or its project."""
        return "memorychange" not in getattr(
            request.resolver_match, "url_name", ""
        ) and super().has_delete_permission(request)

    @admin.action(description=_("Undo the selected steps"), permissions=["undo"])
    def undo(self, request: HttpRequest, changes: QuerySet[MemoryChange]) -> None:
        _each(request, {change.step: change for change in changes.order_by("-id")}.values(), history.undo)


def _older_first(step: consolidation.Step) -> list[str]:
    return [step["memories"][id] for id in sorted(step["memories"], key=lambda id: id == step["keeps"])]


@admin.register(Consolidation)
class ConsolidationAdmin(admin.ModelAdmin[Consolidation]):
    """Adding one runs it, in the background."""

    list_display = ["project", "created_at", "status", "plan"]
    list_filter = ["status", "project"]
    autocomplete_fields = ["project"]
    actions = ["apply"]

    def get_fields(self, request: HttpRequest, obj: Consolidation | None = None) -> list[Any]:
        return ["project", "status", "plan"] if obj else ["project", "preview"]

    def get_readonly_fields(self, request: HttpRequest, obj: Consolidation | None = None) -> list[str]:
        return ["project", "status", "plan"] if obj else []

    def save_model(self, request: HttpRequest, obj: Consolidation, form: Any, change: bool) -> None:
        if not change:
            obj.pk = consolidation.start(obj.project, preview=obj.preview).pk

    @admin.display(description=_("Steps"))
    def plan(self, row: Consolidation) -> str:
        kinds = {"merge": _("Merge"), "settle": _("Keep the newer"), "expire": _("Expire")}
        steps = [
            (kinds[step["kind"]], " + ".join(_older_first(step)), step["result"] or "–") for step in row.steps
        ]
        listed = format_html_join("", "<p><b>{}</b>: {} → {}</p>", steps)
        if steps and row.status == Consolidation.Status.APPLIED:
            link = f"{reverse('admin:memory_memorychange_changelist')}?consolidation={row.pk}"
            return format_html('{}<a href="{}">{}</a>', listed, link, _("Its changes, to undo"))
        return listed or "–"

    @admin.action(description=_("Apply the selected previews"), permissions=["change"])
    def apply(self, request: HttpRequest, previews: QuerySet[Consolidation]) -> None:
        _each(request, previews, consolidation.apply)


@admin.register(ProjectMemory)
class ProjectMemoryAdmin(admin.ModelAdmin[ProjectMemory]):
    list_display = ["project", "paused", "check_drafts"]
    autocomplete_fields = ["project"]

    def save_model(self, request: HttpRequest, obj: ProjectMemory, form: Any, change: bool) -> None:
        update_settings(project=obj.project, paused=obj.paused, check_drafts=obj.check_drafts)
