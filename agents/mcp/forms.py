import re
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import HttpUrl

from agents.mcp.actions import set_uses
from agents.mcp.models import McpServer
from cocreate.accounts.models import User
from modes.models import AgentMode


class ServerForm(forms.ModelForm):  # type: ignore[type-arg]
    new_secret = forms.CharField(
        label=gettext_lazy("Secret"),
        help_text=gettext_lazy("The header's whole value, such as “Bearer abc123”. It is stored encrypted."),
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    class Meta:
        model = McpServer
        fields = ["name", "url", "header", "modes"]
        widgets = {
            "url": forms.URLInput({"placeholder": "https://example.org/mcp"}),
            "modes": forms.CheckboxSelectMultiple,
        }

    def __init__(self, data: Any, server: McpServer, user: User) -> None:
        super().__init__(data, instance=server)
        given = Q(pk__in=[each.pk for each in self.initial.get("modes", [])])
        modes: Any = self.fields["modes"]
        modes.queryset = AgentMode.objects.filter(Q(owner=None) | Q(owner=user) | given, archived=False)

    def clean_url(self) -> str:
        try:
            url = HttpUrl(self.cleaned_data["url"])
        except ValueError as error:
            raise forms.ValidationError(_("Give an address that begins with http:// or https://.")) from error
        if url.username or url.password:
            raise forms.ValidationError(_("Put the password in the secret, where it is encrypted."))
        return str(url)

    def clean_header(self) -> str:
        if not re.fullmatch("[A-Za-z0-9_-]+", header := str(self.cleaned_data["header"])):
            raise forms.ValidationError(_("A header's name has only letters, digits and hyphens."))
        return header

    def clean_new_secret(self) -> str:
        if not re.fullmatch("[ -~]*", secret := str(self.cleaned_data["new_secret"])):
            raise forms.ValidationError(_("A header cannot hold these characters."))
        has_moved = self.cleaned_data.get("url") not in (None, self.instance.url)
        if has_moved and self.instance.secret and not secret:
            # Or any member of staff could have it sent to an address of their own.
            raise forms.ValidationError(_("Enter the secret again for the new address."))
        return secret

    @transaction.atomic
    def store(self) -> None:
        server = self.instance
        if secret := self.cleaned_data["new_secret"]:
            server.secret = secret
        # An unreadable secret must not be encrypted a second time.
        server.save(update_fields=None if secret or server._state.adding else ["name", "url", "header"])
        server.modes.set(self.cleaned_data["modes"])
        if "url" in self.changed_data:
            server.tools.all().delete()
        set_uses(server, self.data)
