from django.contrib.auth.views import LogoutView
from django.urls import path

from cocreate.accounts import oidc, views

urlpatterns = [
    path("first-run", views.first_run, name="first-run"),
    path("sign-in", views.SignInView.as_view(), name="login"),
    path("sign-in/<slug:provider_id>", oidc.start, name="openid_connect_login"),
    path("sign-in/<slug:provider_id>/callback", oidc.callback, name="openid_connect_callback"),
    path("sign-up", views.sign_up_page, name="sign-up"),
    path("sign-out", LogoutView.as_view(), name="logout"),
    path("reset", views.ForgotPasswordView.as_view(), name="forgotten"),
    path("reset/<str:uidb64>/<str:token>", views.ResetPasswordView.as_view(), name="password_reset_confirm"),
    path("settings/account", views.account, name="account"),
    path("settings/tokens", views.tokens, name="tokens"),
    path("settings/tokens/<uuid:token_id>/revoke", views.revoke_token_form, name="revoke-token"),
]
