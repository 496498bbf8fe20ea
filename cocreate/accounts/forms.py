from typing import Any

from django import forms
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.forms import (
    AdminPasswordChangeForm,
    AuthenticationForm,
    UserChangeForm,
    UserCreationForm,
)

from cocreate.accounts.models import User
from cocreate.accounts.rate_limits import password_attempt
from cocreate.accounts.sign_up import OWNER_FLAGS, require_another_owner
from cocreate.accounts.tokens import revoke_other_tokens
from cocreate.errors import Conflict, TooMany


class OwnerForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


class SignUpForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "email"]


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        if self.errors:
            return self.cleaned_data
        try:
            with password_attempt(self.request, self.cleaned_data["username"]):
                return super().clean()
        except TooMany as refusal:
            raise forms.ValidationError(str(refusal), code="throttled") from refusal


class TokenLimitsForm(forms.Form):
    project = forms.UUIDField(required=False)
    read_only = forms.BooleanField(required=False)
    days = forms.IntegerField(required=False)


class AdminSignInForm(SignInForm, AdminAuthenticationForm):
    pass


class AdminAccountForm(UserChangeForm[User]):
    def clean(self) -> None:
        super().clean()
        if not all(self.cleaned_data.get(name) for name in OWNER_FLAGS):
            try:
                require_another_owner(self.instance)
            except Conflict as refusal:
                raise forms.ValidationError(str(refusal)) from refusal


class AdminPasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> User:
        user: User = super().save(commit)
        # Django tells the validators nothing when the password is removed.
        if not user.has_usable_password():
            revoke_other_tokens(user)
        return user
