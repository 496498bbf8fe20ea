import re
from contextlib import closing

import httpx
import pytest
from django.contrib.auth import get_user

from cocreate.accounts.models import User
from cocreate.config.logs import TextFormatter
from tests.teams.identity_provider import CLIENT, SECRET, IdentityProvider


@pytest.fixture
def provider(configure, owner, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    provider = IdentityProvider()
    configure(
        cocreate_oidc_issuer=provider.url,
        cocreate_oidc_client_id=CLIENT,
        cocreate_oidc_client_secret=SECRET,
        cocreate_oidc_name="Campus",
    )
    yield provider
    provider.close()


def way_back(client, **form):
    return httpx.get(client.post("/sign-in/oidc", form).url, trust_env=False).headers["Location"]


def through_provider(client, **form):
    return client.get(way_back(client, **form), follow=True)


def test_without_a_provider_there_is_no_such_sign_in(client, owner):
    assert "Continue with" not in client.get("/sign-in").text
    assert client.post("/sign-in/oidc").status_code == 404


def test_a_newcomer_gets_an_account_only_where_sign_up_allows_it(client, provider, configure):
    assert "Continue with Campus" in client.get("/sign-in").text
    assert "Sign-up is closed" in through_provider(client).text
    configure(cocreate_sign_up="oidc")
    assert client.get("/sign-up").status_code == 403
    assert through_provider(client, next="/settings/tokens").request["PATH_INFO"] == "/settings/tokens"
    client.logout()
    through_provider(client)
    assert get_user(client) == User.objects.get(username="kim", is_staff=False)
    assert User.objects.count() == 2


@pytest.mark.parametrize("listed", [[], ["basic"], ["basic", "post"]], ids=["none", "basic", "both"])
@pytest.mark.parametrize("decodes", [True, False])
def test_a_provider_may_want_the_secret_in_a_basic_header(client, provider, configure, listed, decodes):
    configure(cocreate_sign_up="oidc")
    provider.method = "client_secret_basic"
    if listed:
        provider.listed["token_endpoint_auth_methods_supported"] = [
            f"client_secret_{each}" for each in listed
        ]
    if not decodes:
        provider.unquote = str
    through_provider(client)
    assert get_user(client).username == "kim"


def test_a_name_and_an_address_do_not_open_someone_elses_account(client, provider, configure, owner):
    User.objects.update(email="owner@example.org")
    configure(cocreate_sign_up="oidc")
    provider.claims |= {"preferred_username": "owner", "email": "owner@example.org", "email_verified": True}
    through_provider(client)
    assert get_user(client).is_authenticated
    assert get_user(client) != owner


def test_a_user_connects_their_identity_and_signs_in_with_it_while_active(client, provider, writer, owner):
    client.force_login(writer)
    assert "You can sign in with Campus" in through_provider(client, process="connect").text
    client.force_login(owner)
    assert "belongs to another account" in through_provider(client, process="connect").text
    client.logout()
    through_provider(client)
    assert get_user(client) == writer
    client.logout()
    User.objects.filter(pk=writer.pk).update(is_active=False)
    assert "inactive" in through_provider(client).text


def test_a_bad_answer_or_a_dead_provider_signs_nobody_in(client, provider, configure, caplog):
    configure(cocreate_sign_up="oidc")
    pages = [client.get(way_back(client).replace("state=", "state=x"), follow=True)]
    pages.append(client.get(way_back(client).replace("code=granted", "error=access_denied"), follow=True))
    provider.audience = "another client"
    pages.append(through_provider(client))
    provider.close()
    pages.append(client.post("/sign-in/oidc", follow=True))
    assert all("Signing in with Campus did not work" in page.text for page in pages)
    assert User.objects.count() == 1
    logged = [record for record in caplog.records if record.name == "cocreate.accounts.oidc"]
    assert TextFormatter().format(logged[-1]) == "OpenID Connect failed: ConnectionError"


@pytest.mark.parametrize(("is_set", "status"), [(True, 302), (False, 404)])
@pytest.mark.slow
def test_a_real_start_offers_the_provider_only_if_it_is_set(installation, is_set, status):
    with closing(IdentityProvider()) as provider:
        variables = {"COCREATE_OIDC_ISSUER": provider.url, "COCREATE_OIDC_CLIENT_ID": CLIENT}
        server = installation.serve(no_proxy="127.0.0.1", **(variables if is_set else {}))
        installation.api(server)
        with httpx.Client(base_url=server.url, trust_env=False, follow_redirects=True) as browser:
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/sign-in").text)[1]
            answer = browser.post(
                "/sign-in/oidc", data={"csrfmiddlewaretoken": token}, follow_redirects=False
            )
    assert (answer.status_code, answer.headers.get("Location", "").startswith(provider.url)) == (
        status,
        is_set,
    )
