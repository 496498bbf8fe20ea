"""The pages for first run, sign-in, sign-up, a forgotten password, the account and its tokens."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordResetForm
from django.contrib.auth.views import LoginView, PasswordResetConfirmView, PasswordResetView
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from cocreate.accounts.forms import OwnerForm, SignInForm, SignUpForm, TokenLimitsForm
from cocreate.accounts.mcp_snippets import mcp_address, snippets
from cocreate.accounts.oidc import provider_name
from cocreate.accounts.passwords import change_email, change_password
from cocreate.accounts.rate_limits import RateLimit, client_address
from cocreate.accounts.sign_up import create_owner, is_at_this_machine, is_first_run, may_sign_up, sign_up
from cocreate.accounts.tokens import create_own_token, expiry_after, projects_to_choose, revoke_token
from cocreate.errors import Refusal
from cocreate.web.http import SignedInRequest, public_address


class SignInView(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            **context, oidc=provider_name(), may_sign_up=may_sign_up(self.request)
        )

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("first-run") if is_first_run() else super().get(request, *args, **kwargs)


@login_not_required
def first_run(request: HttpRequest) -> HttpResponse:
    if not is_first_run():
        return redirect("login")
    if not is_at_this_machine(request):
        return render(request, "accounts/first_run.html", status=403 if request.method == "POST" else 200)
    form = OwnerForm(request.POST or None)
    if form.is_valid():
        fields = form.cleaned_data
        login(request, create_owner(username=fields["username"], password=fields["password1"]))
        return redirect("model-if-needed")
    return render(request, "accounts/first_run.html", {"form": form})


@login_not_required
def sign_up_page(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("projects")
    if not may_sign_up(request):
        return render(request, "accounts/sign_up.html", status=403)
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        login(request, sign_up(request, form.save))
        return redirect("projects")
    return render(request, "accounts/sign_up.html", {"form": form, "oidc": provider_name()})


@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    sent, password = request.POST, request.POST.get("password", "")
    if "new_password" in sent:
        if sent["new_password"] != sent.get("again"):
            raise Refusal(gettext("The two new passwords differ."))
        change_password(request, current=password, new=sent["new_password"])
        messages.success(request, gettext("Your password is changed."))
    elif "email" in sent:
        change_email(request, password=password, email=sent["email"])
        messages.success(request, gettext("Your address is saved."))
    else:
        return render(request, "accounts/account.html", {"oidc": provider_name()})
    return redirect("account")


@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    secret = None
    if request.method == "POST":
        if not (form := TokenLimitsForm(request.POST)).is_valid():
            raise Refusal(gettext("Choose the token's limits from the lists."))
        chosen = form.cleaned_data
        _, secret = create_own_token(
            user=request.user,
            name=request.POST.get("name", ""),
            project_id=chosen["project"],
            read_only=chosen["read_only"],
            expires_at=None if chosen["days"] is None else expiry_after(chosen["days"]),
        )
    context = {
        "tokens": request.user.tokens.select_related("project"),
        "secret": secret,
        "projects": projects_to_choose(request.user),
        "lifetimes": [1, 7, 30, 90, 365],
        "snippets": snippets(request, secret or "YOUR_TOKEN"),
        "mcp_address": mcp_address(request),
    }
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token_form(request: SignedInRequest, token_id: UUID) -> HttpResponse:
    revoke_token(user=request.user, token_id=token_id)
    return redirect("tokens")


class ForgotPasswordView(PasswordResetView):
    template_name = "accounts/forgotten.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, sends_mail=bool(settings.CONFIG.cocreate_smtp_url))

    def form_valid(self, form: PasswordResetForm) -> HttpResponse:
        if not settings.CONFIG.cocreate_smtp_url:
            return self.form_invalid(form)
        for what, most in (client_address(self.request), 30), (form.cleaned_data["email"].casefold(), 5):
            RateLimit(f"reset {what}", most, timedelta(hours=1)).hit(
                gettext("Too many links were asked for.")
            )
        form.save(
            request=self.request,
            from_email=settings.CONFIG.cocreate_mail_from,
            subject_template_name="accounts/reset_subject.txt",
            email_template_name="accounts/reset_mail.txt",
            extra_email_context={"site": public_address("", otherwise=self.request.build_absolute_uri("/"))},
        )
        messages.success(self.request, gettext("If an account has that address, a link is on its way there."))
        return redirect("login")


class ResetPasswordView(SuccessMessageMixin[Any], PasswordResetConfirmView):
    template_name = "accounts/reset.html"
    success_url = reverse_lazy("login")
    success_message = gettext_lazy("Your password is changed.")
