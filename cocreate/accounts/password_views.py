"""The pages for a forgotten password."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cocreate.accounts.rate_limits import Allowance, client_address
from cocreate.web.http import public_address


class ForgottenView(views.PasswordResetView):
    template_name = "accounts/forgotten.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, sends_mail=bool(settings.CONFIG.cocreate_smtp_url))

    def form_valid(self, form: PasswordResetForm) -> HttpResponse:
        if not settings.CONFIG.cocreate_smtp_url:
            return self.form_invalid(form)
        for what, most in (client_address(self.request), 30), (form.cleaned_data["email"].casefold(), 5):
            Allowance(f"reset {what}", most, timedelta(hours=1)).spend(_("Too many links were asked for."))
        form.save(
            request=self.request,
            from_email=settings.CONFIG.cocreate_mail_from,
            subject_template_name="accounts/reset_subject.txt",
            email_template_name="accounts/reset_mail.txt",
            extra_email_context={"site": public_address("", otherwise=self.request.build_absolute_uri("/"))},
        )
        messages.success(self.request, _("If an account has that address, a link is on its way there."))
        return redirect("login")


class ResetView(SuccessMessageMixin[Any], views.PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    success_url = reverse_lazy("login")
    success_message = gettext_lazy("Your password is changed.")
