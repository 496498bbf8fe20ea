import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.research.address_guard import AllowList
from agents.research.addresses import is_web_address
from agents.research.engines import Engine, engine_of
from agents.research.models import EngineKind, SearchSettings
from cocreate.llm.forms import EndpointForm


class EngineForm(forms.Form):
    """Once valid, it has the `engine` that it describes and the `changes` that would save it."""

    kind: EngineKind
    field_name: str
    engine: Engine

    def __init__(self, data: Any, saved: SearchSettings) -> None:
        super().__init__(data, initial={"searxng_url": saved.searxng_url})
        self.saved = saved
        self.changes = {"engine": self.kind.value}

    def clean(self) -> None:
        if self.errors:
            return
        settings = SearchSettings(
            **{"exa_key": self.saved.exa_key, **self.changes}, contact=self.saved.contact
        )
        if engine := engine_of(self.kind, settings):
            self.engine = engine
        else:
            self.add_error(self.field_name, forms.Field.default_error_messages["required"])


class ExaForm(EngineForm):
    kind, field_name = EngineKind.EXA, "key"
    key = EndpointForm.declared_fields["key"]

    def clean_key(self) -> None:
        if key := self.cleaned_data["key"]:
            self.changes["exa_key"] = key


class SearxngForm(EngineForm):
    kind, field_name = EngineKind.SEARXNG, "searxng_url"
    searxng_url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        widget=forms.TextInput(attrs={"placeholder": "http://localhost:8080", "inputmode": "url"}),
        help_text=_("Its settings.yml must list json under search.formats."),
    )

    def clean_searxng_url(self) -> None:
        address = self.cleaned_data["searxng_url"].partition("?")[0].partition("#")[0]
        if address and not is_web_address(address):
            raise forms.ValidationError(
                _("Write an address that starts with http:// or https://, with a valid host and port.")
            )
        if urlsplit(address).password:
            raise forms.ValidationError(
                _("This field is not encrypted. Put an address with a password in SEARXNG_URL instead.")
            )
        self.changes["searxng_url"] = address


class AllowListForm(forms.Form):
    allowed = forms.CharField(
        label=_("Allowed addresses"),
        required=False,
        max_length=10_000,
        widget=forms.Textarea(attrs={"rows": 3, "spellcheck": "false"}),
        help_text=_(
            "One host name or network a line, such as wiki.example.org or 192.168.1.0/24. Behind a proxy with placeholder addresses (fake IP), add 198.18.0.0/15."
        ),
    )

    def clean_allowed(self) -> str:
        allowed: str = self.cleaned_data["allowed"]
        try:
            AllowList.parse(allowed)
        except ValueError as error:
            message = _(
                "“%(entry)s” is not a host name or a network. Leave out http://, ports and wildcards."
            )
            raise forms.ValidationError(message, params={"entry": str(error)}) from error
        return allowed


class ContactForm(forms.Form):
    contact = forms.CharField(
        label=_("Email or web address"),
        required=False,
        max_length=200,
        widget=forms.TextInput(attrs={"spellcheck": "false"}),
        help_text=_("Every site that is read and the search engine see it, so a shared mailbox suits best."),
    )

    def clean_contact(self) -> str:
        contact: str = self.cleaned_data["contact"]
        is_address = is_web_address(contact) or re.fullmatch(r"[^@]+@[^@]+\.[^@]+", contact)
        # It goes into a header.
        if contact and not (is_address and re.fullmatch("[!-~]+", contact)):
            raise forms.ValidationError(
                _("Write one email address, or one address that starts with https://, in ASCII.")
            )
        return contact
