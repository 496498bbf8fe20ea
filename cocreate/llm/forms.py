from typing import Any

from django import forms
from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _
from pydantic import HttpUrl

from cocreate.llm.builtin.engine import check_source
from cocreate.llm.models import ModelProfile
from cocreate.llm.providers import PROVIDERS

CHECKBOXES = ("needs_guidance", "small_needs_guidance")
LIMITS = ("window", "output_limit", "sees")


class BuiltinForm(forms.ModelForm[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = ["name"]
        labels = {"name": _("GGUF file")}
        help_texts = {
            "name": _(
                "owner/repository/file.gguf on huggingface.co, or a path on this machine. Empty means SmolLM3-3B."
            )
        }

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        try:
            check_source(name)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error
        return name


class EndpointForm(forms.ModelForm[ModelProfile]):
    # No field of the model, so that the saved key can never be rendered.
    key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        validators=[
            RegexValidator(r"\A[!-~]+\Z", _("A key has no spaces or accented letters. Paste it again."))
        ],
    )
    field_order = ["base_url", "key", "name"]

    class Meta:
        model = ModelProfile
        fields = ["base_url", "name", "small_name", *LIMITS, *CHECKBOXES]
        help_texts = {
            "small_name": _("Optional: a cheaper model on the same server, for memory."),
            "window": _("In tokens. Empty means that it is looked up."),
            "output_limit": _("In tokens. Empty means that it is looked up."),
        }
        widgets = {
            **{name: forms.TextInput(attrs={"list": "model-names"}) for name in ("name", "small_name")},
            "sees": forms.Select(choices=[("", _("As looked up")), (True, _("Yes")), (False, _("No"))]),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["base_url"].required = self.fields["name"].required = True
        if self.instance.provider == "azure":
            self.fields["base_url"].widget.attrs["placeholder"] = "https://example.openai.azure.com"
            self.fields["name"].help_text = _("The name of your deployment.")
        elif self.instance.provider == "compatible":
            self.fields["base_url"].widget.attrs["placeholder"] = "http://localhost:8080/v1"

    @property
    def text_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in (*LIMITS, *CHECKBOXES)]

    @property
    def limit_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in LIMITS]

    def _root_of(self, address: str) -> str:
        return PROVIDERS[self.instance.provider].root_of(address)

    def clean_base_url(self) -> str:
        address = self._root_of(self.cleaned_data["base_url"])
        try:
            HttpUrl(address)
        except ValueError as error:
            raise forms.ValidationError(
                _("Write an address that starts with http:// or https://, with a valid host and port.")
            ) from error
        return address

    def clean(self) -> None:
        super().clean()
        key = self.cleaned_data.get("key")
        # A saved key is never sent to another address.
        if key or self.cleaned_data.get("base_url") != self._root_of(self.instance.base_url):
            self.instance.api_key = key or None
