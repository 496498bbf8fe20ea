from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from cocreate.errors import Refusal
from cocreate.web.http import SignedInRequest
from cocreate.web.template_tags import icon_names
from modes import actions
from modes.actions import save_quick_action
from modes.models import AgentMode, QuickAction
from modes.presets import reset_mode


class ModeForm(ModelForm[AgentMode]):
    def clean(self) -> None:
        super().clean()
        for field in self.changed_data:
            try:
                actions.check_choice(field, self.cleaned_data.get(field, ""))
            except Refusal as refusal:
                self.add_error(field, str(refusal))


@admin.register(AgentMode)
class AgentModeAdmin(admin.ModelAdmin[AgentMode]):
    form = ModeForm
    list_display = ["display_name", "name", "description", "owner", "is_system", "sort_order", "preview"]
    list_editable = ["sort_order"]
    list_filter = ["is_system", "archived", ("owner", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["owner"]
    search_fields = ["name", "display_name", "description", "system_prompt"]
    actions = ["reset", "copy", "archive"]
    fields = [
        "name",
        "display_name",
        "description",
        "system_prompt",
        "preview",
        "icon",
        "model",
        "sort_order",
        "owner",
        "archived",
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: AgentMode | None = None) -> list[str]:
        if obj is None:
            return ["preview"]
        return ["preview", "name", "owner", *(["archived"] if obj.is_system else [])]

    def get_form(self, *args: Any, **kwargs: Any) -> type[ModelForm[AgentMode]]:
        form = super().get_form(*args, **kwargs)
        if "icon" in form.base_fields:
            form.base_fields["system_prompt"].widget.attrs["rows"] = 22
            form.base_fields["icon"].help_text = _("An emoji, or one of: %(names)s.") % {
                "names": ", ".join(icon_names())
            }
        return form

    def has_delete_permission(self, request: HttpRequest, obj: AgentMode | None = None) -> bool:
        # A mode is archived instead. Deleting its owner may still take a custom one along.
        elsewhere = not request.path.startswith(reverse("admin:modes_agentmode_changelist"))
        return bool(obj and not obj.is_system and elsewhere and super().has_delete_permission(request, obj))

    def save_model(self, request: SignedInRequest, obj: AgentMode, form: Any, change: bool) -> None:  # type: ignore[override]
        actions.update_mode(user=request.user, mode=obj, system_prompt=obj.system_prompt)

    @admin.display(description=_("Full prompt"))
    def preview(self, mode: AgentMode) -> str:
        if mode._state.adding:
            return "–"
        return format_html('<a href="{}?mode={}">{}</a>', reverse("prompt-preview"), mode.pk, _("Preview"))

    @admin.action(description=_("Reset the selected built-in modes"), permissions=["change"])
    def reset(self, request: SignedInRequest, modes: QuerySet[AgentMode]) -> None:
        built_in = list(modes.filter(is_system=True))
        for mode in built_in:
            reset_mode(mode)
        self.message_user(request, _("Modes reset: %(count)d.") % {"count": len(built_in)})

    @admin.action(description=_("Copy the selected modes"), permissions=["add"])
    def copy(self, request: SignedInRequest, modes: QuerySet[AgentMode]) -> None:
        copies = [actions.copy_mode(user=request.user, mode=mode) for mode in modes]
        self.message_user(request, _("Modes copied: %(count)d.") % {"count": len(copies)})

    @admin.action(description=_("Archive the selected custom modes"), permissions=["change"])
    def archive(self, request: SignedInRequest, modes: QuerySet[AgentMode]) -> None:
        custom = list(modes.filter(is_system=False))
        for mode in custom:
            actions.archive_mode(user=request.user, mode=mode)
        self.message_user(
            request, _("Modes archived: %(count)d. Built-in ones stay.") % {"count": len(custom)}
        )


@admin.register(QuickAction)
class QuickActionAdmin(admin.ModelAdmin[QuickAction]):
    list_display = ["title", "owner", "include_memories", "include_history", "include_preamble"]
    list_filter = [("owner", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["title", "prompt"]

    def save_model(self, request: HttpRequest, obj: QuickAction, form: Any, change: bool) -> None:
        save_quick_action(obj)
