"""Where a model's limits and price come from: the user, its server, or a table."""

import json
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

import pytest
from django.apps import apps

from cocreate.conversations.models import Conversation
from cocreate.llm import server_lookup
from cocreate.llm.model_choice import available_models, choose, chosen_model, model_named
from cocreate.llm.models import ModelProfile, Usage
from cocreate.llm.providers import PROVIDERS
from tests.clients import until
from tests.scripted_model import says

OPENROUTER = {
    "id": "maker/novelist",
    "context_length": 262_144,
    "architecture": {"input_modalities": ["text"]},
    "pricing": {"prompt": "0.000002", "completion": "0.00001", "input_cache_read": "0.0000002"},
    "top_provider": {"context_length": 131_072, "max_completion_tokens": 16_000},
    "supported_parameters": ["max_tokens", "tools"],
}
ROUTER = {
    "id": "openrouter/auto",
    "context_length": 2_000_000,
    "pricing": {"prompt": "-1", "completion": "-1"},
    "top_provider": {"context_length": None, "max_completion_tokens": None},
}
VLLM = {"/v1/models": {"data": [{"id": "mine", "owned_by": "vllm", "max_model_len": 40_000}]}}
PROPS = {"default_generation_settings": {"n_ctx": 12_288}, "modalities": {"vision": True}}


def llama_cpp(**meta):
    entry = {"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx_train": 131_072, **meta}}
    return {"/v1/models": {"models": [{"name": "a.gguf"}], "data": [entry]}}


def shown(window, *, layers=36, **more):
    """Ollama's answer about a model. With 36 layers it is shaped as qwen3:8b."""
    sizes = {"context_length": window, "block_count": layers, "embedding_length": 4096}
    sizes |= {"attention.head_count": 32, "attention.head_count_kv": 8}
    info = {"general.architecture": "qwen3", **{f"qwen3.{name}": value for name, value in sizes.items()}}
    return {"/api/show": {"model_info": info, "capabilities": ["completion", "tools"], **more}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append((self.path, self.headers))
        self.server.awake.wait(30)
        body = self.server.answers.get(self.path.partition("?")[0])
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    do_POST = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def lister(transactional_db, settings, configure):
    """A server that only tells of its models."""
    settings.MODEL_LOOKUP_SECONDS = 20
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:

        def use(name, answers, **variables):
            server.answers, provider = answers, PROVIDERS[name.partition(":")[0]]
            address = server.url + ("" if provider.own_path else "/v1")
            variables |= {provider.address_variables[0].lower(): address}
            configure(cocreate_model=name, **{provider.key_variables[0].lower(): "sk-from-env"}, **variables)

        server.url, server.use = f"http://127.0.0.1:{server.server_port}", use
        server.heard, server.answers, server.awake = [], {}, threading.Event()
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()
    server_lookup._lookups.clear()


def limits(model):
    return model.window, model.output_limit, model.capabilities.images, model.capabilities.window_from


@pytest.mark.parametrize(
    ("name", "address", "known"),
    [
        ("openai:claude-sonnet-4-5", "http://localhost:4000", (200_000, 32_000, True, "table")),
        ("compatible:databricks-claude-sonnet-4-5", "http://box", (200_000, 32_000, True, "table")),
        ("openai:gpt-5-chat-latest", None, (128_000, 16_384, True, "table")),
        ("compatible:anthropic/claude-haiku-4-5", "http://localhost:4000", (200_000, 32_768, True, "table")),
        (
            "compatible:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "http://box",
            (200_000, 32_000, True, "table"),
        ),
        ("openai:gpt-4o", None, (128_000, 16_384, True, "table")),
        ("openai:gpt-5.4-nano", None, (272_000, 32_768, True, "table")),
        ("gemini:gemini-2.5-pro", None, (1_048_576, 32_768, True, "table")),
        ("groq:llama-3.3-70b-versatile", None, (131_072, 32_768, False, "table")),
        ("fireworks:accounts/fireworks/models/ember-1", None, (1_048_576, 32_768, True, "table")),
        ("compatible:qwen3-max", "https://gateway.example.org", (262_144, 8192, False, "table")),
        # Open weights on one's own server run with whatever window it was given.
        ("compatible:deepseek-r1", "http://192.168.1.9:1234", (8192, 4096, False, "unknown")),
        ("compatible:openai/gpt-oss-20b", "http://localhost:1234", (8192, 4096, False, "unknown")),
        ("azure:my-deployment", "https://example.openai.azure.com", (8192, 4096, True, "unknown")),
    ],
)
def test_the_tables_know_a_model_wherever_its_limits_are_its_makers(configure, name, address, known):
    variable = PROVIDERS[name.partition(":")[0]].address_variables[0].lower()
    configure(cocreate_model=name, **{variable: address})
    assert limits(chosen_model()) == known


@pytest.mark.parametrize(
    ("name", "answers", "known"),
    [
        ("compatible:mine", VLLM, (40_000, 4096, False)),
        ("compatible:any", llama_cpp(n_ctx=16_384), (16_384, 4096, False)),
        ("compatible:any", llama_cpp() | {"/props": PROPS}, (12_288, 4096, True)),
        ("openai:maker/novelist:nitro", {"/v1/models": {"data": [ROUTER, OPENROUTER]}}, (131_072, 16_000, False)),
        ("openai:gpt-4o", {"/v1/models": {"data": [{"id": "gpt-4o", "context_length": 64_000}]}}, (64_000, 16_384, True)),
        ("groq:new", {"/openai/v1/models": {"data": [{"id": "new", "context_window": 32_768}]}}, (32_768, 4096, False)),
        (
            "anthropic:new",
            {"/v1/models": {"data": [{"id": "new", "max_input_tokens": 500_000, "max_tokens": 64_000}]}},
            (500_000, 32_768, True),
        ),
        (
            "gemini:new",
            {"/v1beta/models": {"models": [{"name": "models/new", "inputTokenLimit": 99_000, "outputTokenLimit": 9000}]}},
            (99_000, 9000, True),
        ),
        # Ollama gets as much as 2 GB of memory hold, but at least 8,192 tokens and at most 32,768.
        ("ollama:qwen3:8b", shown(40_960), (12_288, 4096, False)),
        ("ollama:huge", shown(262_144, layers=80), (8192, 4096, False)),
        ("ollama:tiny", shown(262_144, layers=4, capabilities=["vision"]), (32_768, 4096, True)),
        ("ollama:old", shown(4096), (4096, 4096, False)),
        ("ollama:tuned", shown(262_144, parameters="top_k   20\nnum_ctx   65536"), (65_536, 4096, False)),
        ("ollama:big:cloud", shown(262_144, remote_host="https://ollama.com:443"), (262_144, 8192, False)),
    ],
)  # fmt: skip
def test_the_servers_answer_comes_before_the_tables(lister, name, answers, known):
    lister.use(name, answers)
    model = chosen_model()
    assert limits(model) == (*known, "server")
    assert model.capabilities.tools == (name != "ollama:tiny")
    header = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(model.provider.id, "Authorization")
    assert lister.heard[0][1][header].removeprefix("Bearer ") == "sk-from-env"
    assert not any("sk-from-env" in str(headers) for path, headers in lister.heard if path == "/props")


def test_a_setting_comes_first_but_does_not_stretch_the_background_model(lister):
    variables = {
        "cocreate_context_window": 150_000,
        "cocreate_output_limit": 50_000,
        "cocreate_model_sees": True,
    }
    lister.use("openai:mine", VLLM, cocreate_small_model="openai:gpt-4o-mini", **variables)
    assert limits(chosen_model()) == (150_000, 50_000, True, "setting")
    assert limits(chosen_model(small=True))[:2] == (128_000, 16_384)


@pytest.mark.parametrize(
    "body", [None, "<html>", [], {"data": [7]}, {"data": [{"id": "gpt-4o", "context_length": "many"}]}]
)
def test_a_list_that_is_missing_or_broken_leaves_it_to_the_tables(lister, body):
    lister.use("openai:gpt-4o", {"/v1/models": body})
    assert limits(chosen_model()) == (128_000, 16_384, True, "table")


def test_a_server_is_asked_once_and_again_when_its_profile_is_saved(lister):
    lister.answers = VLLM
    choose(profile := ModelProfile(provider="compatible", name="mine", base_url=f"{lister.url}/v1"))
    assert available_models() and not lister.heard
    assert {model_named(name).window for name in ("compatible:mine", "", "")} == {40_000}
    assert len(lister.heard) == 1
    lister.answers = {"/v1/models": {"data": [{"id": "mine", "max_model_len": 20_000}]}}
    choose(profile)
    assert chosen_model().window == 20_000


def test_a_silent_server_is_not_waited_for_and_its_late_answer_counts(lister, settings):
    settings.MODEL_LOOKUP_SECONDS = 0.01
    lister.awake.clear()
    lister.use("compatible:mine", VLLM)
    assert chosen_model().window_is_unknown and chosen_model().window_is_unknown
    lister.awake.set()
    until(lambda: chosen_model().window == 40_000)
    assert len(lister.heard) == 1


def test_a_server_that_comes_up_later_is_asked_again(lister):
    lister.use("compatible:mine", {})
    model = chosen_model()
    assert model.window_is_unknown
    lister.answers = VLLM
    server_lookup._lookups[model.identity].due -= server_lookup.RETRY_SECONDS
    until(lambda: chosen_model().window == 40_000)


def test_a_gateway_that_lists_nothing_shows_the_model_a_whole_long_document(
    project, model, configure, settings
):
    settings.MODEL_LOOKUP_SECONDS = 20
    configure(cocreate_model="openai:claude-sonnet-4-5", cocreate_context_window=None)
    paragraphs = [f"Paragraph {number}. " + "The tide came in. " * 12 for number in range(250)]
    document = project.add_document("Tides", "\n\n".join(each.strip() for each in paragraphs))
    model.will("It is long.")
    project.chat("How is it?", document_id=document["id"])
    assert all(each.strip() in str(model.requests[0]) for each in paragraphs)
    listed = project.api.ok("GET", "/models")["items"][0]
    assert (listed["window"], listed["sees"]) == (200_000, True)


def test_the_page_lists_the_servers_models_and_sends_a_typed_key_only_when_asked(lister, client, owner):
    client.force_login(owner)
    lister.answers = {"/v1/models": {"data": [OPENROUTER, ROUTER, {"id": "mystery"}]}}
    path, form = (
        "/settings/model/known?provider=compatible",
        {"base_url": f"{lister.url}/v1", "key": "sk-typed"},
    )
    assert client.post(path, form).status_code == 200 and not lister.heard
    page = client.post(path, form | {"list": "", "name": "maker/novelist", "small_name": "mystery"})
    assert [each.name for each in page.context["listed"]] == ["maker/novelist", "mystery", "openrouter/auto"]
    for words in ("131,072", "from its server", "US$2.00 / US$10.00", "Its context window is not known"):
        assert words in page.text
    form["key_is_for"] = page.context["key_is_for"]
    assert "your setting" in client.post(path, form | {"name": "mystery", "window": 9000}).text
    client.post(path, form | {"base_url": f"{lister.url}/another"})
    client.post(path, form | {"base_url": "nowhere", "list": ""})
    assert [headers["Authorization"] for _, headers in lister.heard] == ["Bearer sk-typed"] * 2
    assert "gave no list (HTTP 404)" in client.post(path, {"base_url": lister.url}).text


def test_the_page_says_how_much_more_ollama_could_be_given(lister, client, owner):
    client.force_login(owner)
    lister.answers = shown(40_960) | {"/api/tags": {"models": [{"name": "qwen3:latest"}]}}
    page = client.post(
        "/settings/model/known?provider=ollama", {"base_url": lister.url, "name": "qwen3"}
    ).text
    assert 'data-model="qwen3"' in page and "12,288" in page and "up to 40,960 tokens" in page


def test_an_upgrade_keeps_the_limits_that_a_user_set_and_follows_deepseeks_new_name(project):
    project.api.ok("POST", f"{project.path}/conversations")
    Conversation.objects.update(model="deepseek:deepseek-v4-flash")
    rows = {"openai": ("gpt-4o", 272_000, 32_768, True), "ollama": ("qwen3:8b", 20_000, 4096, True)}
    rows["deepseek"] = ("deepseek-v4-flash", 1_000_000, 2000, False)
    for provider, (name, window, limit, sees) in rows.items():
        given = {"window": window, "output_limit": limit, "sees": sees}
        ModelProfile.objects.create(
            provider=provider, name=name, base_url=PROVIDERS[provider].base_url, **given
        )
    for name in ("0004_limits_are_looked_up", "0005_deepseeks_new_name"):
        import_module(f"cocreate.llm.migrations.{name}").Migration.operations[-1].code(apps, None)
    assert model_named(Conversation.objects.get().model).name == "deepseek-flash"
    assert set(ModelProfile.objects.values_list("name", "window", "output_limit", "sees")) == {
        ("gpt-4o", None, None, None),
        ("qwen3:8b", 20_000, None, True),
        ("deepseek-flash", None, 2000, None),
    }


def counted(*pieces, read, written, cached=0):
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    chunk = {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}}}
    return says(*pieces, f"data: {json.dumps(chunk)}\n\n".encode())


def test_usage_shows_money_where_the_price_is_known(project, model, configure, client, writer):
    client.force_login(writer)
    model.will("Free.")
    assert project.chat("Hi")["usage"]["cost"] is None
    assert "US$" not in client.get(f"{project.path}/usage").text
    configure(cocreate_model="openai:gpt-4o")
    model.will(counted("Paid.", read=10_000, written=1000, cached=8000))
    # 2,000 at $2.50 a million, 8,000 from the cache at $1.25, and 1,000 written at $10.
    assert project.chat("And now?")["usage"]["cost"] == 0.025
    assert Usage.objects.get(input_tokens=10_000).cost == Decimal("0.025")
    page = client.get(f"{project.path}/usage").text
    assert "US$0.0250" in page and "price is not known are left out" in page
    assert "US$0.0250" in client.get(f"{project.path}/thread").text
