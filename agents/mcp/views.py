"""The page on which staff add MCP servers."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.cache import never_cache
from pydantic import HttpUrl

from agents.mcp.actions import refresh_tools, set_uses
from agents.mcp.models import McpServer, McpTool
from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.errors import Forbidden, Refusal
from cocreate.web.http import SignedInRequest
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
        if (
            not secret
            and self.instance.secret
            and self.cleaned_data.get("url") not in (None, self.instance.url)
        ):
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


@never_cache
def servers_page(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_staff:
        raise Forbidden(_("Only staff can set up MCP servers."))
    servers, chosen = McpServer.objects.all(), request.GET.get("server")
    server = (
        McpServer()
        if chosen == "new"
        else find(servers, pk=chosen)
        if chosen
        else servers.first() or McpServer()
    )
    is_new, action = server._state.adding, request.POST.get("action")
    if action == "remove" and not is_new:
        server.delete()
        messages.success(request, _("The server is removed."))
        return redirect("mcp-servers")
    form = ServerForm(request.POST or None, server, request.user)
    if form.is_valid():
        form.store()
        if action == "test" or "url" in form.changed_data:
            _test(request, server)
        else:
            messages.success(request, _("The server is saved."))
        return redirect(f"{reverse('mcp-servers')}?server={server.pk}")
    context = {
        "servers": servers,
        "server": server,
        "is_new": is_new,
        "form": form,
        "fields": [form[name] for name in ("name", "url", "header", "new_secret")],
        "tools": [] if is_new else server.tools.all(),
        "modes": [] if is_new else server.modes.filter(archived=False),
        "uses": McpTool.Use.choices,
    }
    return render(request, "mcp/servers.html", context)


def _test(request: SignedInRequest, server: McpServer) -> None:
    try:
        changed = refresh_tools(server)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return
    count = server.tools.count()
    works = ngettext("It works, and has %(count)d tool.", "It works, and has %(count)d tools.", count)
    messages.success(request, works % {"count": count})
    if changed:
        warning = _("These tools have changed, and are no longer marked as safe: %(names)s.")
        messages.warning(request, warning % {"names": ", ".join(map(str, changed))})
