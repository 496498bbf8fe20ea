"""The measurements on the built-in model, which take long, and so run only when they are named."""

import re
import time

import gguf
import httpx
from gguf.scripts.gguf_new_metadata import MetadataDetails, copy_with_new_metadata

from cocreate.llm.builtin.engine import CONTEXT_WINDOW, Engine, request_options
from cocreate.llm.builtin.model_files import DEFAULT, find_model
from tests.bench.rows import repeated_shares, thirty_turns
from tests.bench.workload import PARAGRAPH
from tests.clients import until
from tests.processes import MODELS


def _wait(project, message, **fields):
    """The seconds in which the model was warming up, and those from then to the reply's first token."""
    began = warm = time.monotonic()
    warming = []
    with project.stream(message, **fields) as events:
        for event in events:
            if event["type"] == "progress" and "built-in model" in event["text"]:
                warm = time.monotonic()
                warming += [warm] if event["text"].startswith("Warming") else []
            assert event["type"] not in ("error", "done"), event
            if event["type"] == "token":
                break
    waited = time.monotonic() - warm
    project.api.ok("POST", f"/runs/{event['run_id']}/cancel")
    return warm - min(warming, default=began), waited


def warm(studio, peer):
    studio.stop()
    studio.serve(COCREATE_MODEL="builtin", COCREATE_MODELS_DIR=str(MODELS))
    studio.api.timeout = 3600
    project = studio.api.project(template="article")
    for rule in ("Use British spelling.", "The readers are retired engineers.", "Keep sentences short."):
        project.remember(rule)
    draft = project.add_document("Harbour", f"{PARAGRAPH}\n\n" * 8)
    warm_up, first = _wait(project, "Hello, how are you today?")
    times = {
        "first turn": first,
        "mode switch": _wait(project, "Hello, how are you today?", mode="critic")[1],
        "mode switch, 3 kB open": _wait(project, "Hello again.", mode="creative", document_id=draft["id"])[1],
    }
    studio.stop()
    studio.serve()
    return {name: {"warm, s": round(each), "cold, s": round(warm_up + each)} for name, each in times.items()}


def _counts(endpoint, request):
    body = {name: request[name] for name in ("messages", "tools")} | request_options(background=False)
    response = httpx.post(
        f"{endpoint.base_url}/chat/completions",
        json=body | {"max_tokens": 1},
        headers={"Authorization": f"Bearer {endpoint.api_key}"},
        timeout=None,
        trust_env=False,
    )
    timings = response.raise_for_status().json()["timings"]
    return timings["cache_n"], timings["cache_n"] + timings["prompt_n"]


def _first_layer(path):
    """The model cut down to one layer, which counts tokens as the whole does, and reads them in minutes."""
    whole = find_model(DEFAULT, MODELS)
    assert whole, "Measure `warm` first, which downloads the model."
    reader = gguf.GGUFReader(whole)
    reader.tensors = [each for each in reader.tensors if not re.match(r"blk\.[1-9]", each.name)]
    layers = {"smollm3.block_count": MetadataDetails(gguf.GGUFValueType.UINT32, 1)}
    copy_with_new_metadata(reader, gguf.GGUFWriter(path, "smollm3"), layers, [])
    return path


def cache(studio, peer):
    """The model only reads the prompts, since its own replies would make other turns of them."""
    requests, _ = thirty_turns(studio, COCREATE_CONTEXT_WINDOW=str(CONTEXT_WINDOW))
    engine = Engine(studio.installation.folder)
    engine.start(
        str(_first_layer(engine.folder / "one-layer.gguf")),
        lambda: {name: requests[0][name] for name in ("messages", "tools")},
    )
    try:
        until(lambda: engine.status().state in ("ready", "failed"), 3600)
        assert engine.endpoint(), engine.status().error
        cached, tokens = zip(*(_counts(engine.endpoint(), each) for each in requests[1:]), strict=True)
    finally:
        engine.stop()
    return {
        "characters repeated": repeated_shares(requests),
        "tokens": sum(tokens),
        "tokens cached, of the whole": round(sum(cached) / sum(tokens), 3),
    }


ROWS = {row.__name__: row for row in (warm, cache)}
