from typing import Any

from django import forms
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from cocreate.accounts.limits import password_attempt
from cocreate.accounts.models import User
from cocreate.errors import TooMany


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


class AdminSignInForm(SignInForm, AdminAuthenticationForm):
    pass
