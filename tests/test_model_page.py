import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.db import connection

from cocreate.config.environment import ProviderConfig
from cocreate.llm.builtin import shared_engine
from cocreate.llm.model_choice import available_models, chosen_model
from cocreate.llm.providers import ENDPOINTS, PROVIDERS
from tests.clients import until
from tests.scripted_model import calls, fails

PAGE, TEST = "/settings/model?provider=openai", "/settings/model/test?provider=openai"


@pytest.fixture
def browser(site, client, owner, configure):
    configure(cocreate_model="", openai_base_url=None)
    client.force_login(owner)
    return client


@pytest.fixture
def form(model):
    return {
        "base_url": model.url,
        "name": "mine",
        "key": "sk-very-secret",
        "window": 16000,
        "output_limit": 2000,
    }


def test_a_saved_key_is_encrypted_used_and_never_shown(browser, form, project, model):
    browser.post(PAGE, form)
    with connection.cursor() as cursor:
        stored = cursor.execute("select api_key from llm_modelprofile").fetchone()[0]
    assert (
        "very-secret" not in stored + browser.get(PAGE).text + browser.post(PAGE, {**form, "name": ""}).text
    )
    browser.post(PAGE, {**form, "key": "", "base_url": f"{model.url}/chat/completions"})
    model.will("Hello.")
    project.chat("Hi")
    assert [model.requests[0][field] for field in ("key", "model", "max_tokens")] == [
        "sk-very-secret",
        "mine",
        2000,
    ]


def test_a_saved_key_does_not_follow_a_new_address(browser, form):
    browser.post(PAGE, form)
    browser.post(PAGE, {**form, "key": "", "base_url": "http://127.0.0.1:1/v1"})
    assert chosen_model().api_key == ""


def test_a_blank_saved_key_does_not_hide_the_environments(browser, form, project, model, configure):
    configure(openai_api_key="sk-from-env", openai_base_url=model.url)
    browser.post(PAGE, {**form, "key": ""})
    model.will("Hello.")
    project.chat("Hi")
    assert model.requests[0]["key"] == "sk-from-env"
    assert "Its key comes from OPENAI_API_KEY" in browser.get(PAGE).text


class Stranger(BaseHTTPRequestHandler):
    """Notes all that it is sent, and wants a key."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append(f"{self.path} {self.headers}")
        self.send_error(401)

    do_GET = do_POST


@pytest.fixture
def stranger():
    with HTTPServer(("127.0.0.1", 0), Stranger) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("provider", ENDPOINTS, ids=lambda provider: provider.id)
def test_the_environments_key_does_not_follow_a_new_address(
    provider, browser, form, project, stranger, configure, monkeypatch, settings
):
    settings.MODEL_LOOKUP_SECONDS = 20
    # Some SDKs read the variable by themselves.
    monkeypatch.setenv(provider.key_variables[0], "sk-from-env")
    configure(**{provider.key_variables[0].lower(): "sk-from-env"})
    form |= {"key": "", "base_url": stranger.url}
    assert "wants an API key" in browser.post(f"/settings/model/test?provider={provider.id}", form).text
    browser.post(f"/settings/model/known?provider={provider.id}", form | {"list": ""})
    browser.post(f"/settings/model?provider={provider.id}", form)
    project.chat("Hi")
    assert len(stranger.heard) >= 2 and "sk-from-env" not in str(stranger.heard)


@pytest.mark.parametrize(
    ("address", "gets_key"),
    [
        ("https://API.openai.com:443/", True),
        ("https://gateway.example.org/ours/v1/", True),
        ("https://gateway.example.org/theirs/v1", False),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
    ],
)
def test_the_environments_key_is_for_its_own_address_and_the_providers(
    browser, form, configure, address, gets_key
):
    configure(openai_api_key="sk-from-env", openai_base_url="https://gateway.example.org/ours/v1")
    browser.post(PAGE, {**form, "key": "", "base_url": address})
    assert bool(chosen_model().api_key) == gets_key
    assert ("is not sent to this address" in browser.get(PAGE).text) != gets_key


def test_the_test_button_tries_the_background_model_too(browser, form, model):
    form["small_name"] = "tiny"
    model.will(calls("open_document", name="Outline"), fails(404, "No such model."))
    verdict = browser.post(TEST, form).text
    assert "has no model “tiny”" in verdict and "It works" not in verdict
    model.will(calls("open_document", name="Outline"), "I have no tools.")
    assert "background work answered too" in browser.post(TEST, form).text
    assert [each["model"] for each in model.requests] == ["mine", "tiny"] * 2


@pytest.mark.parametrize(
    ("ticked", "small_name", "guided"),
    [
        ("needs_guidance", "tiny", [True, False]),
        ("small_needs_guidance", "tiny", [False, True]),
        ("needs_guidance", "", [True, True]),
    ],
)
def test_each_model_needs_guidance_as_its_checkbox_says(browser, form, ticked, small_name, guided):
    def capabilities():
        return [chosen_model(small=small).capabilities.needs_guidance for small in (False, True)]

    browser.post(PAGE, {**form, "small_name": small_name, ticked: "on"})
    assert capabilities() == guided
    assert browser.get(PAGE).context["form"][ticked].value()
    browser.post(PAGE, form)
    assert capabilities() == [False, False]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (calls("open_document", name="Outline"), "It works"),
        (calls("open_document"), "broken arguments"),
        ("Sure, opening it.", "in text instead of with a tool call"),
        (fails(401, "Incorrect key sk-very-secret."), "refused the API key. It said: Incorrect key …."),
        (fails(404, "No such model."), "has no model “mine”"),
        (fails(402), "out of credit"),
    ],
)
def test_the_test_button_says_what_is_wrong_and_saves_nothing(browser, form, model, reply, verdict):
    model.will(reply)
    assert verdict in browser.post(TEST, form).text
    assert chosen_model() is None


def test_the_test_button_names_a_wrong_address(browser, form, model):
    assert "most end in /v1" in browser.post(TEST, {**form, "base_url": model.url[:-3]}).text
    assert "starts with http" in browser.post(TEST, {**form, "base_url": "localhost:11434"}).text
    assert "valid host and port" in browser.post(TEST, {**form, "base_url": "http://127.0.0.1:abc/v1"}).text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert f"The connection to {address} failed" in browser.post(TEST, {**form, "base_url": address}).text


@pytest.mark.parametrize("provider", [provider.id for provider in ENDPOINTS])
def test_each_preset_is_complete(browser, provider):
    initial = browser.get(f"/settings/model?provider={provider}").context["form"].initial
    preset = {name: value for name, value in initial.items() if value is not None}
    if provider in ("azure", "compatible"):
        preset |= {"base_url": "http://127.0.0.1:1", "name": "mine"}
    assert browser.post(f"/settings/model?provider={provider}", preset).status_code == 302
    assert chosen_model().provider.id == provider
    assert chosen_model().capabilities.images == PROVIDERS[provider].sees
    # The others have no preset model, or depend on their server's answer.
    assert chosen_model().window_is_unknown == (provider in ("azure", "compatible", "ollama"))


def test_a_new_name_gets_its_own_limits_unless_the_user_set_them(browser, form):
    form |= {"window": "", "output_limit": "", "sees": ""}
    for name, window in [("gpt-5.4-mini", 272_000), ("gpt-4o", 128_000)]:
        assert browser.post(PAGE, {**form, "name": name}).url == "/"
        assert chosen_model().window == window
    assert browser.get(PAGE).context["form"]["window"].value() is None
    browser.post(PAGE, {**form, "name": "gpt-4o", "window": 50_000, "sees": "False"})
    assert (chosen_model().window, chosen_model().capabilities.images) == (50_000, False)
    assert '<option value="False" selected>' in browser.get(PAGE).text


def test_the_studio_asks_for_a_window_that_it_cannot_find(browser, form):
    assert browser.post(PAGE, {**form, "window": ""}).url == PAGE
    assert "context window of openai:mine is not known" in browser.get("/settings/model/status").text
    browser.post(PAGE, form)
    assert "not known" not in browser.get("/settings/model/status").text


@pytest.mark.slow
def test_the_start_up_message_asks_for_it_too(migrated, scripted):
    migrated.use(scripted)
    server = migrated.serve(COCREATE_CONTEXT_WINDOW="")
    until(lambda: "8192 tokens are assumed. Set COCREATE_CONTEXT_WINDOW." in "".join(server.log))


def test_each_tab_names_its_providers_variables(browser):
    tabs = {each.id: browser.get(f"/settings/model?provider={each.id}").text for each in ENDPOINTS}
    named = {name for tab in tabs.values() for name in re.findall(r"[A-Z_]{6,}", tab)}
    assert {name.upper() for name in ProviderConfig.model_fields} <= named
    assert "key in DEEPSEEK_API_KEY and the address in DEEPSEEK_BASE_URL." in tabs["deepseek"]
    assert "COCREATE_MODEL=gemini:name, with the key in GOOGLE_API_KEY / GEMINI_API_KEY" in tabs["gemini"]


def test_one_entry_adds_a_provider(tmp_path, scripted):
    """Its variables, its prefix and its tab need no other file."""
    program = """
from cocreate.llm import providers
new = providers.Provider("acme", "Acme")
providers.ENDPOINTS.append(providers.PROVIDERS.setdefault("acme", new))
import django
django.setup()
from cocreate.llm.model_choice import chosen_model
from cocreate.llm.probe import health_of
print(health_of(chosen_model()))
from django.template.loader import render_to_string
from cocreate.llm.forms import EndpointForm
tab = render_to_string("llm/endpoint.html", {"provider": new, "form": EndpointForm()})
assert "ACME_API_KEY" in tab and "ACME_BASE_URL" in tab
from tests.test_command import test_the_example_lists_every_setting
test_the_example_lists_every_setting()
"""
    variables = {"COCREATE_MODEL": "acme:one", "ACME_API_KEY": "sk-acme", "ACME_BASE_URL": scripted.url}
    variables |= {"COCREATE_DATA_DIR": str(tmp_path), "DJANGO_SETTINGS_MODULE": "cocreate.settings"}
    scripted.will(calls("open_document", name="Outline"))
    output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables, text=True)
    assert (output, scripted.requests[0]["key"]) == ("acme:one answers and calls tools.\n", "sk-acme")


def test_a_model_without_tools_passes_the_test_with_its_limits_named(browser, form, model):
    model.will(fails(400, "mine does not support tools"), "I cannot open it.")
    verdict = browser.post(TEST, form).text
    assert "It can chat, write and run actions" in verdict and "error" not in verdict


def test_a_profile_is_offered_without_becoming_the_default_until_it_is_removed(browser, form):
    other = "/settings/model?provider=compatible"
    browser.post(PAGE, form)
    assert "compatible:mine" in browser.post(other, {**form, "save": ""}, follow=True).text
    assert list(map(str, available_models())) == ["openai:mine", "compatible:mine"]
    browser.post(other, {"remove": ""})
    assert list(map(str, available_models())) == ["openai:mine"]


def test_a_missing_extra_says_how_to_install_it(browser, form, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    assert "cocreate[anthropic]" in browser.post("/settings/model?provider=anthropic", form).text
    assert chosen_model() is None


def test_the_built_in_model_is_preselected_and_a_bad_file_is_explained(browser, tmp_path):
    assert "Use the built-in model" in browser.get("/settings/model").text
    (tmp_path / "notes.gguf").write_text("not a model")
    assert (
        "GGUF"
        in browser.post("/settings/model", {"name": tmp_path / "notes.gguf"})
        .context["form"]
        .errors["name"][0]
    )
    assert chosen_model() is None


def test_a_built_in_model_that_cannot_load_says_so_and_the_studio_goes_on(browser, project, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    try:
        browser.post("/settings/model", {"name": tmp_path / "cut.gguf"})
        until(lambda: "Try again" in browser.get("/settings/model/status").text)
        assert project.add_document("By hand", "text")["revision"] == 1
        assert project.chat(next="generateArtifact")["error"] == shared_engine.engine.status().error
    finally:
        shared_engine.engine.stop()


def test_only_staff_choose_the_model(browser, writer, form):
    browser.force_login(writer)
    assert "Only staff" in browser.post(PAGE, form, follow=True).text
    assert browser.post(TEST, form).status_code == 302
    assert chosen_model() is None
