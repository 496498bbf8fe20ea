"""django-allauth's two views for OpenID Connect, with a token request that finds the provider's way to authenticate."""

from typing import Any
from urllib.parse import quote_plus

from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter, login
from django.http import HttpRequest

__all__ = ["callback", "login"]


class Adapter(OpenIDConnectOAuth2Adapter):
    def get_access_token_data(self, request: HttpRequest, app: Any, client: Any, **options: Any) -> Any:
        """The secret goes in the form or in a Basic header, whichever the provider accepts.

        A provider lists the ways that it knows, but many allow each client only the one that it was registered with.
        """
        plain = (app.client_id, app.secret)
        # RFC 6749 has them form-encoded inside the header, which not every provider undoes.
        encoded = tuple(map(quote_plus, plain))
        ways = [(client.basic_auth, *plain), (True, *encoded), (not client.basic_auth, *plain)]
        refusals = []
        for way in dict.fromkeys(ways):
            client.basic_auth, client.consumer_key, client.consumer_secret = way
            try:
                return super().get_access_token_data(request, app, client, **options)
            except OAuth2Error as error:
                refusals.append(str(error))
        raise OAuth2Error("; ".join(dict.fromkeys(refusals)))


def callback(request: HttpRequest, provider_id: str) -> Any:
    return OAuth2CallbackView.adapter_view(Adapter(request, provider_id))(request)
