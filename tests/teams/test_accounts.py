import re
from io import StringIO

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from pydantic import ValidationError
from websockets.exceptions import ConnectionClosed

from cocreate.accounts.models import RateLimitCounter, User
from cocreate.accounts.passwords import reset_link
from tests.clients import received
from tests.conftest import PASSWORD

NEW = "another long phrase"
NEWCOMER = {"username": "kim", "password1": PASSWORD, "password2": PASSWORD}


def sign_in(password, username="ada", path="/sign-in", **meta):
    return Client().post(path, {"username": username, "password": password}, **meta)


def reset(link):
    client = Client()
    form = client.get(link, follow=True).request["PATH_INFO"]
    return client.post(form, {"new_password1": NEW, "new_password2": NEW}, follow=True).text


def test_sign_up_is_closed_until_it_is_opened(client, owner, configure):
    assert client.post("/sign-up", NEWCOMER).status_code == 403
    assert "/sign-up" not in client.get("/sign-in").text
    configure(cocreate_sign_up="open")
    assert "already exists" in client.post("/sign-up", {**NEWCOMER, "username": "OWNER"}).text
    client.post("/sign-up", {**NEWCOMER, "is_staff": "on"})
    assert get_user(client) == User.objects.get(username="kim", is_staff=False)


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(client, writer):
    other = Client()
    for browser in (client, other):
        browser.force_login(writer)
    form = {"password": PASSWORD, "new_password": NEW, "again": NEW}
    faults = {
        "not your current": {"password": "wrong"},
        "differ": {"again": "x"},
        "too short": {"new_password": "xq", "again": "xq"},
    }
    for reason, fault in faults.items():
        assert reason in client.post("/settings/account", form | fault, follow=True).text
    assert "is changed" in client.post("/settings/account", form, follow=True).text
    assert (client.get("/").status_code, other.get("/").status_code) == (200, 302)
    assert sign_in(NEW).status_code == 302


def test_the_api_changes_the_password_and_the_address(api, api_of):
    assert "not your current" in api.refusal("PATCH", "/account", email="ada@example.org")
    assert "valid email" in api.refusal("PATCH", "/account", email="ada", password=PASSWORD)
    api.ok("PATCH", "/account", email="ada@example.org", password=PASSWORD)
    api.ok("POST", "/account/password", password=PASSWORD, new_password=NEW)
    assert api.ok("GET", "/account")["email"] == "ada@example.org"
    assert sign_in(NEW).status_code == 302
    script = api_of(User.objects.create_user("script"))
    assert "has no password" in script.refusal("POST", "/account/password", new_password=NEW)


def test_a_new_password_ends_every_token_but_the_one_that_set_it(api, api_of, writer, owner):
    intruder, bystander = api_of(writer), api_of(owner)
    api.ok("POST", "/account/password", password=PASSWORD, new_password=NEW)
    assert [each.get("/account").status_code for each in (api, intruder, bystander)] == [200, 401, 200]


@pytest.mark.parametrize("way", ["page", "link", "admin", "admin's own", "admin removes it", "command"])
def test_a_password_that_is_set_without_a_token_ends_them_all_with_their_sockets(
    way, project, writer, owner, client, monkeypatch
):
    monkeypatch.setattr("cocreate.projects.sockets.LOGIN_CHECK_SECONDS", 0.05)
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    User.objects.update(is_staff=True)
    client.force_login(owner if way in ("admin", "admin removes it") else writer)
    admin_page = f"/admin/accounts/user/{writer.pk}/password/"
    twice = {"new_password1": NEW, "new_password2": NEW}
    forms = {
        "page": ("/settings/account", {"password": PASSWORD, "new_password": NEW, "again": NEW}),
        "admin": (admin_page, {"usable_password": "true", "password1": NEW, "password2": NEW}),
        "admin's own": ("/admin/password_change/", {"old_password": PASSWORD, **twice}),
        "admin removes it": (admin_page, {"usable_password": "false", "unset-password": "yes"}),
    }
    with project.socket() as socket:
        if way == "link":
            reset(reset_link(writer, site="http://testserver"))
        elif way == "command":
            call_command("changepassword", "ada", stdout=StringIO())
        else:
            assert client.post(*forms[way]).status_code == 302
        assert project.api.get("/account").status_code == 401
        with pytest.raises(ConnectionClosed, match="4401"):
            list(received(socket))


def test_a_request_under_way_makes_no_token_once_the_password_has_changed(api, writer, monkeypatch):
    def overtaken(user):
        writer.set_password(NEW)
        writer.save()

    monkeypatch.setattr("cocreate.accounts.auth.count_change", overtaken)
    assert "Sign in again" in api.refusal("POST", "/tokens", name="Spare")
    assert not writer.tokens.exists()


def test_a_stronger_hash_of_the_same_password_ends_no_token(api, settings):
    settings.PASSWORD_HASHERS = [
        "django.contrib.auth.hashers.ScryptPasswordHasher",
        *settings.PASSWORD_HASHERS,
    ]
    assert sign_in(PASSWORD).status_code == 302
    assert User.objects.get().password.startswith("scrypt") and api.get("/account").status_code == 200


@pytest.mark.parametrize("unticked", ["is_superuser", "is_active", "is_staff"])
def test_the_only_owner_cannot_step_down_in_the_admin(client, owner, unticked):
    client.force_login(owner)
    form = {"username": "owner", "date_joined_0": "2030-01-01", "date_joined_1": "12:00"}
    form |= {name: "on" for name in ("is_superuser", "is_active", "is_staff") if name != unticked}
    page = f"/admin/accounts/user/{owner.pk}/change/"
    User.objects.create_superuser("retired", is_active=False)
    assert "would have no owner" in client.post(page, form).text
    assert getattr(User.objects.get(pk=owner.pk), unticked)
    User.objects.create_superuser("heir")
    client.post(page, form)
    assert not getattr(User.objects.get(pk=owner.pk), unticked)


def test_times_are_shown_in_the_browsers_zone(client, owner, settings):
    settings.TIME_ZONE = "UTC"
    client.force_login(owner)
    client.post("/settings/tokens", {"name": "Script"})
    owner.tokens.update(created_at="2030-03-01T20:00Z")
    days = {"Asia/Shanghai": "March 2", "America/Denver": "March 1", "../x": "March 1", "Asia": "March 1"}
    for zone, day in days.items():
        client.cookies["cocreate_time_zone"] = zone
        for page in ("/settings/tokens", "/admin/accounts/apitoken/"):
            assert f"{day}, 2030" in client.get(page).text


def test_a_mailed_link_resets_the_password_once(client, writer, owner, mails, configure):
    configure(cocreate_public_url="https://write.example.org")
    User.objects.filter(pk=writer.pk).update(email="ada@example.org")
    for address in ("nobody@example.org", "Ada@example.org"):
        assert "on its way" in client.post("/reset", {"email": address}, follow=True).text
    [mail] = mails
    assert (mail["To"], mail["From"]) == ("ada@example.org", "studio@example.org")
    link = re.search(r"https://write.example.org(/reset/\S+)", mail.get_payload(decode=True).decode())[1]
    assert "is changed" in reset(link)
    assert "has been used" in reset(link)
    assert sign_in(NEW).status_code == 302
    pages = [client.post("/reset", {"email": "ada@example.org"}, follow=True).text for _ in range(5)]
    assert (len(mails), "Too many links" in pages[-1]) == (5, True)


def test_without_mail_the_owner_hands_out_a_link(client, writer, owner, transactional_db):
    assert "sends no mail" in client.post("/reset", {"email": "ada@example.org"}).text
    client.force_login(owner)
    action = {"action": "make_reset_links", "_selected_action": writer.pk}
    page = client.post("/admin/accounts/user/", action, follow=True).text
    assert "is changed" in reset(re.search(r"/reset/[\w/-]+", page)[0])
    call_command("reset_link", "owner", stdout=(printed := StringIO()))
    assert "is changed" in reset(printed.getvalue().strip())
    assert sign_in(NEW, "owner").status_code == 302


def test_guessing_is_throttled_on_every_door_and_lapses(writer, owner, configure):
    configure(cocreate_rate_limits="off")
    assert {sign_in(PASSWORD, "owner").status_code for _ in range(11)} == {302}
    for path in ["/sign-in", "/admin/login/"] * 5:
        assert sign_in("wrong", "owner", path).status_code == 200
    assert sign_in(PASSWORD, "owner", HTTP_X_FORWARDED_FOR="192.0.2.9").status_code == 429
    assert "Try again in 15 minutes" in sign_in(PASSWORD, "owner", "/admin/login/").text
    assert sign_in(PASSWORD, "owner", REMOTE_ADDR="192.0.2.7").status_code == 302
    assert sign_in(PASSWORD).status_code == 302
    RateLimitCounter.objects.update(until=timezone.now())
    assert sign_in(PASSWORD, "owner").status_code == 302


@pytest.mark.slow
def test_guesses_from_many_addresses_are_throttled_too(writer, configure):
    configure(cocreate_public_url="https://write.example.org")
    answers = [sign_in("wrong", HTTP_X_FORWARDED_FOR=f"192.0.2.{n}").status_code for n in range(51)]
    assert answers == [200] * 50 + [429]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"cocreate_sign_up": "oidc"}, "COCREATE_OIDC_ISSUER"),
        ({"cocreate_oidc_issuer": "https://id.example.org"}, "COCREATE_OIDC_CLIENT_ID"),
        ({"cocreate_smtp_url": "smtps://mail.example.org"}, "COCREATE_MAIL_FROM"),
    ],
)
def test_half_a_setting_names_the_other_half(configure, given, named):
    with pytest.raises(ValidationError, match=named):
        configure(**given)
