"""The measurements on the built-in model, which take long, and so run only when they are named."""

import os
import time

from platformdirs import user_data_path

from tests.bench.workload import PARAGRAPH

MODELS = os.environ.get("LIVE_MODELS_DIR") or user_data_path("cocreate", appauthor=False) / "models"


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


ROWS = {row.__name__: row for row in (warm,)}
